package keyspace

import (
	"github.com/seawall/seawall/internal/cell"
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
		return appendDump(record.Append(buf, &r), boxOf(e).value)
	default:
		list := listOf(e, r.Key)
		r.Op, r.Value = record.Packed, list.Bytes()
	}
	return record.Append(buf, &r)
}

// appendDump is apart from Encode because its loop moves buf to the heap.
func appendDump(buf []byte, v cell.Large) []byte {
	// Append's small steps would take most of the time for a huge value.
	buf = reserve(buf, int(v.Size())+record.MaxEditOverhead)
	for c := range v.Dump {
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

// CopyAside implements store.Copier. Other kinds take as long to copy as to encode.
func (*layout) CopyAside(e *store.Header) *store.Header {
	const least = 128 << 10 // a smaller value is encoded within a step's time
	if !isBoxed(e) || sizeOf(e) < least {
		return nil
	}
	if kind := kindOf(e); kind != cell.Hash && kind != cell.Set && kind != cell.List {
		return nil
	}
	return newBox(keyOf(e), cell.Clone(boxOf(e).value), e.Deadline())
}
