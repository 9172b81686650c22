package types

import (
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/stream"
)

// XID names an entry of a stream. The zero XID comes before every entry.
type XID struct {
	Ms  uint64 // unless the writer chose it, when the entry was added, in Unix milliseconds
	Seq uint64 // orders the entries of one millisecond
}

// ParseXID reads an ID as [XID.String] writes it; "5" is 5-0. Anything else is ErrInvalid.
func ParseXID(s string) (id XID, err error) {
	ms, seq, both := strings.Cut(s, "-")
	if id.Ms, err = strconv.ParseUint(ms, 10, 64); err == nil && both {
		id.Seq, err = strconv.ParseUint(seq, 10, 64)
	}
	if err != nil {
		return XID{}, errs.ErrStreamID
	}
	return id, nil
}

// String returns the ID as Redis writes it, such as "1700000000000-0".
func (id XID) String() string {
	var buffer [41]byte
	b := append(strconv.AppendUint(buffer[:0], id.Ms, 10), '-')
	return string(strconv.AppendUint(b, id.Seq, 10))
}

// Compare returns -1, 0 or 1 as id comes before, is, or comes after other.
func (id XID) Compare(other XID) int { return stream.ID(id).Compare(stream.ID(other)) }

// XBound is one end of a range of IDs. The zero XBound leaves that end open, as Redis's "-" and "+" do.
type XBound struct {
	id             stream.ID
	set, exclusive bool
}

// Inclusive returns the end of a range that includes id.
func (id XID) Inclusive() XBound { return XBound{id: stream.ID(id), set: true} }

// Exclusive returns the end of a range that leaves id out.
func (id XID) Exclusive() XBound { return XBound{id: stream.ID(id), set: true, exclusive: true} }

// streamInterval returns the least and greatest ID between two bounds. If there are none, last is less than first.
func streamInterval(start, end XBound) (first, last stream.ID) {
	first, last = start.id, end.id
	hasFirst, hasLast := true, true
	if start.exclusive {
		first, hasFirst = first.Next()
	}
	if end.exclusive {
		last, hasLast = last.Prev()
	} else if !end.set {
		last = stream.MaxID()
	}
	if !hasFirst || !hasLast {
		return stream.MaxID(), stream.ID{}
	}
	return first, last
}
