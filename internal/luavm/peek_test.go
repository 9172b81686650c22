package luavm

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFieldThatHasChangedIsNeverRead(t *testing.T) {
	type inner struct{ Moved int }
	of := reflect.TypeFor[struct {
		inner
		Kept    int
		Retyped int32
	}]()
	assert.Equal(t, of.Field(1), field(of, "Kept", "int"))
	for _, name := range []string{"Moved", "Retyped", "Removed"} {
		assert.Panics(t, func() { field(of, name, "int") }, name)
	}
}
