package queue

import "unsafe"

const (
	chunkLen     = 32
	pointerBytes = int64(unsafe.Sizeof(uintptr(0)))
)

// A deque keeps its items in chunks, so it grows and shrinks without copying them. An item keeps its position for as
// long as it stays. Positions wrap around, and any number of their low bits that can tell the items apart will do.
type deque[T item | scored] struct {
	chunks     []*[chunkLen]T // a ring, with a power of two as its length
	spare      *[chunkLen]T   // saves an allocation per chunk while the length is steady
	head, tail uint32
	held       int // chunks, the spare included
}

func (d *deque[T]) len() int { return int(d.tail - d.head) }

func (d *deque[T]) chunk(pos uint32) **[chunkLen]T {
	return &d.chunks[int(pos/chunkLen)&(len(d.chunks)-1)]
}

func (d *deque[T]) at(pos uint32) *T { return &(*d.chunk(pos))[pos%chunkLen] }

// push appends v and returns its position.
func (d *deque[T]) push(v T) uint32 {
	pos := d.tail
	if pos%chunkLen == 0 {
		d.extend()
	}
	*d.at(pos) = v
	d.tail++
	return pos
}

func (d *deque[T]) dropHead() {
	if d.head++; d.head%chunkLen == 0 {
		d.release(d.head - 1)
	}
}

func (d *deque[T]) dropTail() {
	if d.tail--; d.tail%chunkLen == 0 {
		d.release(d.tail)
	}
}

func (d *deque[T]) extend() {
	if d.spare == nil {
		d.spare = new([chunkLen]T)
		if d.held++; d.held > len(d.chunks) {
			d.resize(max(1, 2*len(d.chunks)))
		}
	}
	*d.chunk(d.tail), d.spare = d.spare, nil
}

func (d *deque[T]) release(pos uint32) {
	if d.spare != nil {
		d.held--
	}
	slot := d.chunk(pos)
	d.spare, *slot = *slot, nil
	if d.held*4 <= len(d.chunks) {
		d.resize(len(d.chunks) / 2)
	}
}

func (d *deque[T]) resize(n int) {
	old := *d
	d.chunks = make([]*[chunkLen]T, n)
	first := d.head &^ (chunkLen - 1)
	for offset := uint32(0); offset < d.tail-first; offset += chunkLen {
		*d.chunk(first + offset) = *old.chunk(first + offset)
	}
}

func (d *deque[T]) bytes() int64 {
	return int64(d.held)*int64(unsafe.Sizeof(*d.spare)) + int64(len(d.chunks))*pointerBytes
}
