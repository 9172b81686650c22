package keyspace

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// Encode appends the records that store an entry.
func (*layout) Encode(buf []byte, e *store.Header) []byte {
	r := record.Record{Op: record.String, Key: keyOf(e), Deadline: e.Deadline(), Kind: kindOf(e)}
	switch {
	case isInlineString(e):
		r.Value = stringOf(e, r.Key)
	case isBoxed(e):
		r.Op = record.Large
		return appendDump(record.Append(buf, &r), boxOf(e).value.Dump, boxOf(e).value.Size())
	default:
		list := listOf(e, r.Key)
		r.Op, r.Value = record.Packed, list.Bytes()
	}
	return record.Append(buf, &r)
}

// appendDump appends the changes of a value of about size bytes.
func appendDump(buf []byte, dump iter.Seq[change.Change], size int64) []byte {
	// Append's small steps would take most of the time for a huge value.
	buf = reserve(buf, int(size)+record.MaxEditOverhead)
	for c := range dump {
		buf = record.AppendEdit(reserve(buf, len(c.A)+len(c.B)+record.MaxEditOverhead), &c)
	}
	return buf
}

// reserve makes room for n more bytes, by doubling at least. Unlike slices.Grow it does not write to fresh memory.
func reserve(buf []byte, n int) []byte {
	if n <= cap(buf)-len(buf) {
		return buf
	}
	return append(make([]byte, 0, max(2*cap(buf), len(buf)+n)), buf...)
}

// Freeze implements store.Freezer. A string takes as long to copy as to encode.
func (*layout) Freeze(e *store.Header) store.Frozen {
	const least = 128 << 10 // a smaller value is encoded within a step's time
	size := sizeOf(e)
	if !isBoxed(e) || size < least || kindOf(e) == cell.String {
		return nil
	}
	r := record.Record{Op: record.Large, Key: keyOf(e), Deadline: e.Deadline(), Kind: kindOf(e)}
	dump := cell.Freeze(boxOf(e).value)
	return func(buf []byte) []byte { return appendDump(record.Append(buf, &r), dump, size) }
}
