package list

import (
	"slices"

	"github.com/seawall/seawall/internal/cell"
)

// Clone implements cell.Cloner. The two lists share the directory until their next edit, and each chunk until they
// write to it. Both are charged in full, since either may outlive the other.
func (l *large) Clone() cell.Large {
	l.shared = true
	clone := *l
	clone.spare = nil
	if l.spare != nil {
		clone.bytes -= l.spare.size() + chunkSize
	}
	return &clone
}

// unshare must come before any edit of the list.
func (l *large) unshare() {
	if l.shared {
		l.shared = false
		l.chunks.detach()
		chunks := l.chunks.items()
		for i := range chunks {
			chunks[i].shared = true
		}
	}
}

// unshare must come before any write to the chunk's windows.
func (c *chunk) unshare() {
	if c.shared {
		c.shared = false
		c.sizes.detach()
		c.data.detach()
		c.long.detach()
	}
}

// detach moves the window to a buffer of its own, with the same size and room.
func (w *window[T]) detach() { w.buf = slices.Clone(w.buf[:cap(w.buf)])[:len(w.buf):cap(w.buf)] }
