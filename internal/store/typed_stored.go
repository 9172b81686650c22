package store

import (
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/record"
)

// A storedEntry is what every Entry of a stored table begins. With the encoding at hand, the log and snapshots never
// read a Go value, and cannot fail to encode one.
type storedEntry[K comparable, V any] struct {
	Entry[K, V]
	encoded string // the key, then the value
	keyLen  int
}

func (t *Table[K, V]) newStoredEntry(key K, value V, deadline int64) (*Entry[K, V], error) {
	e := &storedEntry[K, V]{Entry: Entry[K, V]{Key: key, Value: value}}
	buf := t.space.store.borrowBuffer()
	defer t.space.store.returnBuffer(buf)
	*buf = t.codec.AppendKey(*buf, &e.Key)
	e.keyLen = len(*buf)
	encoded, err := t.codec.AppendValue(*buf, &e.Value)
	if err != nil {
		return nil, err
	}
	if err := CheckSize("encoded value", int64(len(encoded)-e.keyLen)); err != nil {
		return nil, err
	}
	*buf, e.encoded = encoded, string(encoded)
	return &e.Entry, t.seal(&e.Entry, heap.Round(len(e.encoded)), deadline)
}

// recordOf returns a record about an entry of a stored table, or about none if e is nil.
func recordOf[K comparable, V any](op record.Op, e *Entry[K, V], deadline int64) record.Record {
	r := record.Record{Op: op, Deadline: deadline}
	if stored := (*storedEntry[K, V])(unsafe.Pointer(e)); stored != nil {
		r.Key, r.Value = stored.encoded[:stored.keyLen], stored.encoded[stored.keyLen:]
	}
	return r
}

// A receipt is what a change has yet to wait for, once its locks are released.
type receipt struct {
	journal Journal // nil if nothing was logged
	ticket  uint64
}

// await returns the change's own error, or else waits.
func (r receipt) await(err error) error {
	if err != nil || r.journal == nil {
		return err
	}
	return r.journal.Wait(r.ticket)
}

// log appends a change that is about to be made, if there is a journal. If it fails, the change must not be made.
func (t *Table[K, V]) log(op record.Op, e *Entry[K, V], deadline int64) (receipt, error) {
	journal := t.space.journal
	if journal == nil {
		return receipt{}, nil
	}
	buf, r := t.space.store.borrowBuffer(), recordOf(op, e, deadline)
	*buf = record.Append(t.space.BeginPayload(*buf), &r)
	ticket, err := journal.Append(*buf)
	t.space.store.returnBuffer(buf)
	return receipt{journal, ticket}, err
}

// Notes are files that one run leaves for the next, to be used once. A journal in a directory has them.
type Notes interface {
	WriteNote(name string, write func(emit func(payload []byte) error) error) error
	TakeNote(name string) [][]byte
}

// Notes returns the journal's notes, or nil.
func (s *Store) Notes() Notes {
	notes, _ := s.journal.(Notes)
	return notes
}
