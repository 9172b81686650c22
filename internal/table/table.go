// Package table is the hash table under the keyspace, the maps and the loaders. One writer at a time, which the
// caller ensures, works beside any number of readers that take no lock.
//
// A directory points to segments of at most 512 buckets. A full segment splits in two and a sparse pair merges, so no
// resize moves more than a few thousand entries. The bits of a hash, from the top:
//
//	9 bucket | 24 directory | 7 tag | 24 left to the caller
//
// A reader is right without a lock because of three invariants:
//   - An entry never moves within a segment. A resize builds new segments and never touches the old ones again.
//   - Storing or clearing a slot's pointer is the instant of an insert or a removal. The slot's tag, and the counts
//     that lead a probe to it, are set before that and cleared after.
//   - Replacing an entry is one pointer store.
package table

import (
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
)

const (
	bucketBits = 9
	dirBits    = 24
	dirShift   = 64 - bucketBits - dirBits
	tagShift   = dirShift - 7
)

// Traits tells a table about its entries.
type Traits[E any] interface {
	Hash(e *E) uint64
	// Due returns when e next needs attention, or due.Never.
	Due(e *E) int64
}

// Table holds pointers to entries. Only First and Find may run beside another call.
type Table[E any] struct {
	dir    atomic.Pointer[directory] // nil while nothing was inserted
	traits Traits[E]
	_      [24]byte // readers load dir; keep what writers change off its cache line

	len   int
	bytes int64
}

func (t *Table[E]) segment(hash uint64) *segment { return t.dir.Load().slot(hash).segment }

// Init must be called before the first insert.
func (t *Table[E]) Init(traits Traits[E]) { t.traits = traits }

// Len returns the number of entries.
func (t *Table[E]) Len() int { return t.len }

// Bytes returns the heap that the table holds, without its entries.
func (t *Table[E]) Bytes() int64 { return t.bytes }

// First returns the first entry that may have this hash, or nil. Hot paths compare its key inline, and call Find only
// when it was the wrong one.
func (t *Table[E]) First(hash uint64) *E { return (*E)(unsafe.Pointer(t.dir.Load().first(hash))) }

// Find returns the first entry that may have this hash and that match accepts, or nil.
func (t *Table[E]) Find(hash uint64, match func(*E) bool) *E {
	return typed[E](t.dir.Load().find(hash, func(e *entry) bool { return match(typed[E](e)) }))
}

// Prefetch starts fetching the bucket that a write with this hash will change. Like Find, it needs no lock.
func (t *Table[E]) Prefetch(hash uint64) { t.dir.Load().prefetch(hash) }

// Insert adds an entry whose key is not in the table.
func (t *Table[E]) Insert(hash uint64, e *E, due int64) {
	if t.dir.Load() == nil {
		t.install(newSegment(minBuckets, 0), hash)
	}
	s := t.segment(hash)
	for s.len >= s.capacity() {
		t.grow(s, hash)
		s = t.segment(hash)
	}
	t.bytes += s.insert(hash, opaque(e), due)
	t.len++
}

// Replace puts e in the place of old, which is in the table. If e is due sooner, call Hasten too.
func (t *Table[E]) Replace(hash uint64, old, e *E) {
	t.segment(hash).replace(hash, opaque(old), opaque(e))
}

// Hasten notes that e, which is in the table, is now due as soon as due.
func (t *Table[E]) Hasten(hash uint64, e *E, due int64) {
	s := t.segment(hash)
	i, _ := s.locate(hash, opaque(e))
	t.bytes += s.note(i, due)
}

// Remove takes out e, which is in the table. It uses only the top 40 bits of hash.
func (t *Table[E]) Remove(hash uint64, e *E) {
	s := t.segment(hash)
	s.remove(hash, opaque(e))
	t.len--
	if s.len < s.capacity()/4 {
		t.shrink(s, hash)
	}
}

// Clear removes every entry in constant time.
func (t *Table[E]) Clear() {
	t.dir.Store(nil)
	t.len, t.bytes = 0, 0
}

// Detach returns a table with the same segments, for reading after a Clear of this one.
func (t *Table[E]) Detach() *Table[E] {
	detached := &Table[E]{traits: t.traits, len: t.len, bytes: t.bytes}
	detached.dir.Store(t.dir.Load())
	return detached
}

// TakeDue appends to buf a batch of the entries that are due at now, a few hundred at most, and forgets their times:
// the caller removes each or calls Hasten for it. Until next is after now, there may be more.
func (t *Table[E]) TakeDue(now int64, buf []*E) (batch []*E, next int64) {
	const bucketsPerBatch = 32
	next = due.Never
	taken := false
	for _, s := range t.dir.Load().segments {
		if !taken && s.due.Next() <= now {
			taken = true
			s.due.Visit(now, bucketsPerBatch, func(i int) int64 {
				earliest := due.Never
				for e := range s.buckets[i].entries {
					if due := t.traits.Due(typed[E](e)); due <= now {
						buf = append(buf, typed[E](e))
					} else {
						earliest = min(earliest, due)
					}
				}
				return earliest
			})
		}
		next = min(next, s.due.Next())
	}
	return buf, next
}
