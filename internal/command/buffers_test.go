package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBuffersAreEmptyAndFitTheirSize(t *testing.T) {
	for _, b := range []*Buffers{nil, new(Buffers)} {
		b.Put(make([]byte, 1, 3*KeptBuffer)) // of no pool's size
		for _, size := range []int{1, KeptBuffer, KeptBuffer + 1, 2 * KeptBuffer, 4 * KeptBuffer, 4*KeptBuffer - 1, 16<<20 + 1} {
			buf := b.Get(size)
			assert.Empty(t, buf)
			assert.GreaterOrEqual(t, cap(buf), size)
			assert.Less(t, cap(buf), 2*size)
			assert.LessOrEqual(t, cap(b.Emptied(append(buf, 1))), KeptBuffer)
		}
	}
}
