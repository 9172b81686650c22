package list

import "github.com/seawall/seawall/internal/cell"

// Clone implements cell.Cloner. The copy has no spare room, and shares the long elements, which never change.
func (l *large) Clone() cell.Large {
	clone := &large{chunks: l.chunks.clone(), first: l.first, count: l.count}
	for i := range clone.chunks.buf {
		c := &clone.chunks.buf[i]
		c.sizes, c.data, c.long = c.sizes.clone(), c.data.clone(), c.long.clone()
		clone.bytes += c.size()
	}
	return clone
}

// clone appends to nil, where slices.Clone would keep the buffer of an empty window alive.
func (w *window[T]) clone() window[T] { return window[T]{buf: append([]T(nil), w.items()...)} }
