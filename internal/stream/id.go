package stream

import (
	"cmp"
	"encoding/binary"
	"math"
)

// ID names an entry. No entry has the zero ID.
type ID struct{ Ms, Seq uint64 }

// MaxID returns the greatest ID.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// Compare orders IDs as [cmp.Compare] does.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Ms, other.Ms), cmp.Compare(id.Seq, other.Seq))
}

// Next returns the ID after id, if there is one.
func (id ID) Next() (ID, bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, id != ID{}
}

// Prev returns the ID before id, if there is one.
func (id ID) Prev() (ID, bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID()
}

const idSize = 16

func (id ID) encode() string {
	var b [idSize]byte
	binary.BigEndian.PutUint64(b[:], id.Ms)
	binary.BigEndian.PutUint64(b[8:], id.Seq)
	return string(b[:])
}

// cutID decodes the ID that s begins with.
func cutID(s string) (id ID, rest string, ok bool) {
	if len(s) < idSize {
		return ID{}, "", false
	}
	b := []byte(s[:idSize])
	return ID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}, s[idSize:], true
}

func decodeID(s string) (ID, bool) {
	id, rest, ok := cutID(s)
	return id, ok && rest == ""
}
