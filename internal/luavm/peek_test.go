package luavm

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	lua "github.com/yuin/gopher-lua"
)

func TestTheLibrarysFieldsHaveTheTypesThatAreRead(t *testing.T) {
	assert.Equal(t, reflect.TypeFor[[]lua.LValue](), arrayField.Type)
	assert.Equal(t, reflect.TypeFor[[]lua.LValue](), keysField.Type)
	assert.Equal(t, reflect.Pointer, frameField.Type.Kind())
	assert.Equal(t, reflect.Int, resultsField.Type.Kind())
}
