// Package record encodes the primitive changes that the log and snapshots are made of.
//
// A payload is a run of records that stands alone: it begins with Space, and a Large or Select comes before its Edits.
// A record is its Op's byte and then these fields:
//
//	1 Space     key                      the namespace of the records that follow
//	2 String    key deadline value       stores a string, or a map's encoded entry
//	3 Packed    key deadline kind value  stores a small collection: the elements of a packed list
//	4 Large     key deadline kind        stores a blank large value, and selects it
//	5 Select    key                      selects a large value
//	6 Edit      op a b n m               changes the selected value: a change.Change
//	7 Delete    key
//	8 Deadline  key deadline
//	9 Move      key value                renames key to value
//	10 Clear                             deletes every key of the namespace
//	11 Send     key db                   moves key to a database
//	12 Swap     db                       exchanges every key with a database
//
// key, value, a and b are a uvarint length and bytes; kind, db and op are a byte; n and m are varints. A deadline is the
// byte 0 for none, or 1 and eight little-endian bytes of Unix milliseconds.
package record

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
)

// Op says what a record does.
type Op uint8

// The operations.
const (
	Space Op = iota + 1
	String
	Packed
	Large
	Select
	Edit
	Delete
	Deadline
	Move
	Clear
	Send
	Swap
)

// The fields that a record can have, in their order.
const (
	hasKey = 1 << iota
	hasDeadline
	hasKind
	hasDB
	hasValue
	hasChange
)

var fields = [...]uint8{
	Space:    hasKey,
	String:   hasKey | hasDeadline | hasValue,
	Packed:   hasKey | hasDeadline | hasKind | hasValue,
	Large:    hasKey | hasDeadline | hasKind,
	Select:   hasKey,
	Edit:     hasChange,
	Delete:   hasKey,
	Deadline: hasKey | hasDeadline,
	Move:     hasKey | hasValue,
	Clear:    0,
	Send:     hasKey | hasDB,
	Swap:     hasDB,
}

// Record is one primitive change.
type Record struct {
	Op         Op
	Kind       cell.Kind
	DB         uint8
	Key, Value string
	Deadline   int64
	Change     change.Change
}

// MaxEditOverhead is the most bytes that an Edit takes beyond its change's strings.
const MaxEditOverhead = 2 + 4*binary.MaxVarintLen64

// Append adds r to a payload.
func Append(buf []byte, r *Record) []byte {
	has := fields[r.Op]
	buf = append(buf, byte(r.Op))
	if has&hasKey != 0 {
		buf = appendString(buf, r.Key)
	}
	if has&hasDeadline != 0 {
		if r.Deadline == due.Never {
			buf = append(buf, 0)
		} else {
			buf = binary.LittleEndian.AppendUint64(append(buf, 1), uint64(r.Deadline))
		}
	}
	if has&hasKind != 0 {
		buf = append(buf, byte(r.Kind))
	}
	if has&hasDB != 0 {
		buf = append(buf, r.DB)
	}
	if has&hasValue != 0 {
		buf = appendString(buf, r.Value)
	}
	if has&hasChange != 0 {
		buf = appendChange(buf, &r.Change)
	}
	return buf
}

// AppendSpace is Append for a Space, which begins every payload.
func AppendSpace(buf []byte, label string) []byte {
	return appendString(append(buf, byte(Space)), label)
}

// AppendEdit is Append for an Edit, which come by the thousand.
func AppendEdit(buf []byte, c *change.Change) []byte { return appendChange(append(buf, byte(Edit)), c) }

func appendChange(buf []byte, c *change.Change) []byte {
	buf = appendString(appendString(append(buf, byte(c.Op)), c.A), c.B)
	return binary.AppendVarint(binary.AppendVarint(buf, c.N), c.M)
}

func appendString(buf []byte, s string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(s))), s...)
}

// ErrMalformed means that a payload is not a run of records.
var ErrMalformed = errors.New("a record is malformed")

// Reader decodes a payload.
type Reader struct {
	rest   []byte
	broken bool
}

// NewReader returns a reader whose records' strings are views of payload.
func NewReader(payload []byte) Reader { return Reader{rest: payload} }

// More reports whether anything is left.
func (d *Reader) More() bool { return len(d.rest) > 0 }

// Next decodes a record into r. It sets only the fields that the record has.
func (d *Reader) Next(r *Record) error {
	if r.Op = Op(d.byte()); r.Op == 0 || int(r.Op) >= len(fields) {
		return ErrMalformed
	}
	has := fields[r.Op]
	if has&hasKey != 0 {
		r.Key = d.string()
	}
	if has&hasDeadline != 0 {
		if r.Deadline = due.Never; d.byte() != 0 {
			if b := d.take(8); b != nil {
				r.Deadline = int64(binary.LittleEndian.Uint64(b))
			}
		}
	}
	if has&hasKind != 0 {
		r.Kind = cell.Kind(d.byte())
	}
	if has&hasDB != 0 {
		r.DB = d.byte()
	}
	if has&hasValue != 0 {
		r.Value = d.string()
	}
	if has&hasChange != 0 {
		r.Change = change.Change{Op: change.Op(d.byte()), A: d.string(), B: d.string(), N: d.varint(), M: d.varint()}
	}
	if d.broken {
		return ErrMalformed
	}
	return nil
}

func (d *Reader) take(n uint64) (b []byte) {
	if n > uint64(len(d.rest)) {
		d.broken = true
		return nil
	}
	b, d.rest = d.rest[:n], d.rest[n:]
	return b
}

func (d *Reader) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *Reader) uvarint() uint64 {
	x, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.broken = true
		return 0
	}
	d.rest = d.rest[n:]
	return x
}

func (d *Reader) varint() int64 {
	x := d.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

func (d *Reader) string() string {
	b := d.take(d.uvarint())
	if len(b) == 0 {
		return ""
	}
	return unsafe.String(&b[0], len(b))
}
