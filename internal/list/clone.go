package list

import (
	"slices"

	"github.com/seawall/seawall/internal/cell"
)

// Clone implements cell.Cloner. The two lists share each chunk's bytes until they write to it, and both are charged for
// them in full, since either may outlive the other.
func (l *large) Clone() cell.Large {
	chunks := l.chunks.items()
	clone := &large{chunks: window[chunk]{buf: slices.Clone(chunks)}, first: l.first, count: l.count}
	for i := range chunks {
		c := &clone.chunks.buf[i]
		c.shared, chunks[i].shared = true, true
		c.long = window[string]{buf: append([]string(nil), c.long.items()...)} // a pop clears its slot
		clone.bytes += c.size()
	}
	return clone
}

// unshare must come before any write to sizes or data. It leaves the chunk's size and room as they were.
func (c *chunk) unshare() {
	if c.shared {
		c.sizes.buf = append(make([]byte, 0, cap(c.sizes.buf)), c.sizes.buf...)
		c.data.buf = append(make([]byte, 0, cap(c.data.buf)), c.data.buf...)
		c.shared = false
	}
}
