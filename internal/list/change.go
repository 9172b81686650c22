package list

import (
	"encoding/binary"
	"unsafe"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/packed"
)

// An endOp is a pair of changes: one at the left end, and the next at the right.
type endOp change.Op

// The package comment describes these.
const (
	opPush endOp = 0
	opDrop endOp = 2

	opSet    change.Op = 4
	opInsert change.Op = 5
	opRemove change.Op = 6
)

func (op endOp) at(end End) change.Op {
	if end == Right {
		op++
	}
	return change.Op(op)
}

// CheckPacked reports whether well-formed elements are a packed list.
func CheckPacked(l *packed.List) error {
	if l.Len() == 0 || l.Len() > maxPacked {
		return change.ErrMalformed
	}
	return nil
}

// Kind implements cell.Large.
func (*large) Kind() cell.Kind { return cell.List }

// Size implements cell.Large.
func (l *large) Size() int64 {
	return int64(heap.Round(int(unsafe.Sizeof(*l)))+l.chunks.size()) + l.bytes
}

// Empty implements cell.Large.
func (l *large) Empty() bool { return l.count == 0 }

// Blank implements cell.Large.
func (*large) Blank() cell.Large { return Blank() }

// Blank returns an empty large form, to apply changes to.
func Blank() cell.Large { return new(large) }

// Dump implements cell.Large.
func (l *large) Dump(yield func(change.Change) bool) {
	l.walk(Left, func(_ int, s string) bool { return yield(change.Change{Op: opPush.at(Right), A: s}) })
}

// Apply implements cell.Large.
func (l *large) Apply(c change.Change) error {
	end := End(c.Op&1 == 1)
	switch c.Op {
	case opPush.at(end):
		l.push(nil, end, c.A)
		return nil
	case opDrop.at(end):
		if c.N >= 0 && c.N <= int64(l.count) {
			l.drop(nil, end, int(c.N))
			return nil
		}
	case opSet:
		if c.N >= 0 && c.N < int64(l.count) {
			l.set(nil, int(c.N), c.A)
			return nil
		}
	case opInsert:
		if indexes := decodeIndexes(c.B, l.count+len(c.B)); indexes != nil && indexes[len(indexes)-1] < l.count+len(indexes) {
			l.insert(nil, c.A, indexes)
			return nil
		}
	case opRemove:
		if indexes := decodeIndexes(c.B, l.count); indexes != nil {
			l.remove(nil, indexes)
			return nil
		}
	}
	return change.ErrMalformed
}

func encodeIndexes(indexes []int) string {
	encoded, next := make([]byte, 0, len(indexes)+binary.MaxVarintLen32), 0
	for _, i := range indexes {
		encoded, next = binary.AppendUvarint(encoded, uint64(i-next)), i+1
	}
	return view(encoded)
}

// decodeIndexes returns nil unless there are some, and all are below limit.
func decodeIndexes(encoded string, limit int) (indexes []int) {
	for rest, next := []byte(encoded), 0; len(rest) > 0; {
		gap, n := binary.Uvarint(rest)
		if n <= 0 || gap >= uint64(limit-next) {
			return nil
		}
		indexes = append(indexes, next+int(gap))
		rest, next = rest[n:], next+int(gap)+1
	}
	return indexes
}
