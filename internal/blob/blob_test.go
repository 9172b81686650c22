package blob

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/change"
)

func TestWritesAndTheirUndoingLeaveLentStringsAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	b, model := New("start"), []byte("start")
	var lent, copies []string
	for i := range 2000 {
		var rec change.Recorder
		offset, s := r.IntN(len(model)+4), strings.Repeat(string(rune('a'+i%26)), r.IntN(9))
		size := b.Size() + b.Growth(offset+len(s))
		b.WriteAt(&rec, offset, s)
		require.Equal(t, size, b.Size())
		if r.IntN(4) == 0 {
			lent, copies = append(lent, b.String()), append(copies, strings.Clone(b.View()))
		}
		if r.IntN(3) == 0 {
			for _, c := range slices.Backward(rec.Inverses) {
				require.NoError(t, b.Apply(c))
			}
		} else {
			model = append(model, make([]byte, max(0, offset+len(s)-len(model)))...)
			copy(model[offset:], s)
		}
		require.Equal(t, string(model), b.View())
	}
	assert.Equal(t, copies, lent)
}

func TestAppendingBetweenReadsDoesNotCopy(t *testing.T) {
	b := Zeros(1 << 20)
	assert.Zero(t, testing.AllocsPerRun(1000, func() { b.WriteAt(nil, len(b.String()), "x") }))
}
