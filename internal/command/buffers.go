package command

import (
	"math/bits"
	"sync"
)

// KeptBuffer is the largest buffer that an idle connection keeps.
const KeptBuffer = 64 << 10

// Buffers lends those that are too large to keep, so that a large request or reply leaves no garbage. It is safe for
// concurrent use. A nil Buffers only allocates.
type Buffers struct {
	pools [8]sync.Pool // of *[]byte; the first has twice KeptBuffer, and each has twice the one before
}

// pool returns where buffers for size bytes are, and their capacity; or nil and size.
func (b *Buffers) pool(size int) (*sync.Pool, int) {
	if i := bits.Len(uint(size-1)/KeptBuffer) - 1; b != nil && i >= 0 && i < len(b.pools) {
		return &b.pools[i], 2 * KeptBuffer << i
	}
	return nil, size
}

// Get returns an empty buffer with room for size bytes, and for less than twice that.
func (b *Buffers) Get(size int) []byte {
	pool, size := b.pool(size)
	if pool != nil {
		if buf, ok := pool.Get().(*[]byte); ok {
			return *buf
		}
	}
	return make([]byte, 0, size)
}

// Put takes a buffer that nothing refers to any more.
func (b *Buffers) Put(buf []byte) {
	if pool, size := b.pool(cap(buf)); pool != nil && size == cap(buf) {
		empty := buf[:0]
		pool.Put(&empty)
	}
}

// Emptied returns buf without its contents if it is small enough to keep. Otherwise it takes buf, and returns nil.
func (b *Buffers) Emptied(buf []byte) []byte {
	if cap(buf) <= KeptBuffer {
		return buf[:0]
	}
	b.Put(buf)
	return nil
}
