// Package hash is the structure of a Redis hash. A small one is packed, in the order of insertion:
//
//	field | value | field | value | ...
//
// Past 128 fields or packed.MaxBytes, or once a field has a deadline, it is a table. That records these changes:
//
//	0 put     field A gets value B and deadline N
//	1 delete  field A, which exists, goes
//	2 retime  field A, which exists, gets deadline N
//
// A deadline is in Unix milliseconds, and the largest int64 is none.
package hash

import (
	"errors"
	"math/rand/v2"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/packed"
)

// MaxPacked is the most fields that a packed hash has.
const MaxPacked = 128

// Overhead is about how many bytes a field, a value or a deadline takes beyond its own.
const Overhead = 12

// Hash is the hash in a cell, in either form. The strings it gives are valid for good, except for View's.
type Hash struct{ cell *cell.Cell }

// Of returns the hash in c.
func Of(c *cell.Cell) Hash { return Hash{c} }

// Fill makes an empty cell hold fields and values, given by turns. No field may come twice.
func Fill(c *cell.Cell, pairs []string) {
	if len(pairs) <= 2*MaxPacked && c.Packed.Fits(pairs...) {
		c.Packed.Splice(0, 0, pairs...)
		return
	}
	Of(c).Expect(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		Of(c).Set(pairs[i], pairs[i+1], due.Never)
	}
}

// Expect gives an empty hash its large form, with room for n fields.
func (h Hash) Expect(n int) { h.enlarge().fields.Presize(n) }

func (h Hash) large() *large {
	l, _ := h.cell.Large.(*large)
	return l
}

// enlarge returns the large form, which the hash takes if it is packed.
func (h Hash) enlarge() *large {
	if h.cell.Large == nil {
		l := newLarge()
		for field, value := range h.All {
			l.fields.Put(field, value)
		}
		h.cell.Large = l
	}
	return h.large()
}

// Len returns the number of fields.
func (h Hash) Len() int {
	if l := h.large(); l != nil {
		return l.fields.Len()
	}
	return h.cell.Packed.Len() / 2
}

// Bytes returns about how much the fields and values take with their lengths, and seldom less.
func (h Hash) Bytes() int {
	if l := h.large(); l != nil {
		n := l.fields.Bytes()
		return int(n + n/64 + l.deadlines.Size()) // a length of 64 or more may take another byte
	}
	return h.cell.Packed.End()
}

// View returns the value of field, valid until the next edit. Unlike Get, it costs that edit nothing.
func (h Hash) View(field string) (value string, found bool) {
	if l := h.large(); l != nil {
		return l.fields.View(field)
	}
	list := &h.cell.Packed
	offset, found := list.Find(field, 2)
	if found {
		value, _ = list.At(offset + packed.Cost(field))
	}
	return value, found
}

// Get returns the value of field.
func (h Hash) Get(field string) (value string, found bool) {
	if l := h.large(); l != nil {
		return l.fields.Get(field)
	}
	if value, found = h.View(field); found {
		value = h.cell.Packed.Keep(value)
	}
	return value, found
}

// Set gives field a value and a deadline, which may be due.Never, and reports whether the field is new.
func (h Hash) Set(field, value string, deadline int64) (added bool) {
	if list := &h.cell.Packed; h.cell.Large == nil && deadline == due.Never {
		switch offset, found := list.Find(field, 2); {
		case found:
			if list.Replace(offset+packed.Cost(field), value) {
				return false
			}
		case list.Len() < 2*MaxPacked && list.Fits(field, value):
			list.Splice(offset, 0, field, value)
			return true
		}
	}
	return h.enlarge().put(h.cell.Rec, field, value, deadline)
}

// Delete removes field, and reports whether it was there.
func (h Hash) Delete(field string) bool {
	if l := h.large(); l != nil {
		return l.delete(h.cell.Rec, field)
	}
	offset, found := h.cell.Packed.Find(field, 2)
	if found {
		h.cell.Packed.Splice(offset, 2)
	}
	return found
}

// Deadline returns when field expires: due.Never if it does not, or is missing.
func (h Hash) Deadline(field string) int64 {
	if l := h.large(); l != nil {
		return l.deadlines.Get(field)
	}
	return due.Never
}

// SetDeadline changes when field, which exists, expires.
func (h Hash) SetDeadline(field string, deadline int64) {
	if deadline != h.Deadline(field) {
		h.enlarge().retime(h.cell.Rec, field, deadline)
	}
}

// All yields every field and value. The hash must not change meanwhile.
func (h Hash) All(yield func(field, value string) bool) {
	if l := h.large(); l != nil {
		l.fields.All(yield)
		return
	}
	list := &h.cell.Packed
	list.Lend()
	for offset, end := 0, list.End(); offset < end; {
		field, next := list.At(offset)
		value, next := list.At(next)
		if offset = next; !yield(field, value) {
			return
		}
	}
}

// Scan visits about count fields, or all of a packed hash, and returns the next cursor. A walk begins and ends with 0.
func (h Hash) Scan(cursor uint64, count int, visit func(field, value string)) uint64 {
	if l := h.large(); l != nil {
		return l.fields.Scan(cursor, count, visit)
	}
	for field, value := range h.All {
		visit(field, value)
	}
	return 0
}

// Random returns a field and its value, each field with the same chance. The hash must not be empty.
func (h Hash) Random() (field, value string) {
	if l := h.large(); l != nil {
		return l.fields.Random()
	}
	list := &h.cell.Packed
	field, next := list.At(list.Skip(0, 2*rand.IntN(h.Len())))
	value, _ = list.At(next)
	return list.Keep(field), list.Keep(value)
}

// CheckPacked reports whether well-formed elements are a packed hash.
func CheckPacked(l *packed.List) error {
	if l.Len()%2 != 0 || l.Len() > 2*MaxPacked {
		return errors.New("a packed hash has a field without a value, or too many fields")
	}
	for offset := 0; offset < l.End(); offset = l.Skip(offset, 2) {
		field, _ := l.At(offset)
		if first, _ := l.Find(field, 2); first != offset {
			return errors.New("a packed hash has a field twice")
		}
	}
	return nil
}
