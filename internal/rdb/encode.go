package rdb

import (
	"encoding/binary"
	"math"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/list"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/stream"
	"github.com/seawall/seawall/internal/zset"
)

type writer []byte

func (w *writer) length(n uint64) {
	switch {
	case n < length14:
		*w = append(*w, byte(n))
	case n < 1<<14:
		*w = append(*w, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		*w = binary.BigEndian.AppendUint32(append(*w, length32), uint32(n))
	default:
		*w = binary.BigEndian.AppendUint64(append(*w, length64), n)
	}
}

func (w *writer) string(s string) {
	// Most strings are this short. As they have room, no pointer is written, which the collector would have to see.
	if at := len(*w); len(s) < length14 && at+len(s) < cap(*w) {
		*w = (*w)[:at+1+len(s)]
		(*w)[at] = byte(copy((*w)[at+1:], s))
		return
	}
	w.length(uint64(len(s)))
	*w = append(*w, s...)
}

func (w *writer) fixed(n uint64) { *w = binary.LittleEndian.AppendUint64(*w, n) }

// begin writes a type, and the count that follows it.
func (w *writer) begin(form byte, count int) {
	*w = append(*w, form)
	w.length(uint64(count))
}

func (w *writer) value(v Value) {
	switch v.Kind {
	case cell.List:
		l := list.Of(&v.Cell)
		w.begin(typeList, l.Len())
		for _, element := range l.All(list.Left) {
			w.string(element)
		}
	case cell.Set:
		s := set.Of(&v.Cell)
		w.begin(typeSet, s.Len())
		for member := range s.All {
			w.string(member)
		}
	case cell.SortedSet:
		z := zset.Of(&v.Cell)
		w.begin(typeZSet, z.Len())
		for member, score := range z.All {
			w.string(member)
			w.fixed(math.Float64bits(score))
		}
	case cell.Hash:
		parts, large := v.Cell.Large.(cell.Expiring)
		w.hash(hash.Of(&v.Cell), large && parts.Due() != due.Never)
	case cell.Stream:
		w.stream(stream.Of(&v.Cell))
	default:
		*w = append(*w, typeString)
		w.string(v.String)
	}
}

func (w *writer) hash(h hash.Hash, mayExpire bool) {
	earliest := due.Never
	if mayExpire {
		for field := range h.All {
			earliest = min(earliest, h.Deadline(field))
		}
	}
	if earliest == due.Never {
		*w = append(*w, typeHash)
	} else {
		*w = append(*w, typeHashTTLs)
		w.fixed(uint64(earliest))
	}
	w.length(uint64(h.Len()))
	for field, value := range h.All {
		if earliest != due.Never {
			w.fieldDeadline(h.Deadline(field), earliest)
		}
		w.string(field)
		w.string(value)
	}
}

func (w *writer) fieldDeadline(deadline, earliest int64) {
	if deadline == due.Never {
		w.length(0)
	} else {
		w.length(uint64(deadline - earliest + 1))
	}
}
