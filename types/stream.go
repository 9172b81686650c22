package types

import (
	"cmp"
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/stream"
)

// streamCost is about what a stream takes with its first entry or group, beyond their strings.
const streamCost = 320

// XAdd appends an entry with the next ID, which it returns. fields are one or more names, each followed by its value;
// they keep their order, and names may repeat. It creates a missing stream.
func (c Commands) XAdd(key string, fields ...string) (XID, error) {
	return c.XAddArgs(key, XAddArgs{}, fields...)
}

// XAddArgs are the options of [Commands.XAddArgs].
type XAddArgs struct {
	ID         XID       // the entry's ID; the zero XID takes the next one by the cache's clock
	AutoSeq    bool      // use ID.Ms, with the next sequence number
	NoMkStream bool      // a missing key is ErrNotFound
	Trim       XTrimArgs // applied after the entry is added
}

// XAddArgs is [Commands.XAdd] with options. An ID that is not greater than the stream's last is ErrInvalid.
func (c Commands) XAddArgs(key string, args XAddArgs, fields ...string) (_ XID, err error) {
	if len(fields) == 0 || len(fields)%2 != 0 {
		return XID{}, fmt.Errorf("%w: an entry needs names and values in pairs, not %d strings", errs.ErrInvalid, len(fields))
	}
	growth, err := measure(2, fields...)
	if err = cmp.Or(err, store.CheckSize("entry", growth), args.Trim.check()); err != nil {
		return XID{}, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Write); err != nil {
		return XID{}, err
	}
	defer k.Close(&err)
	s := stream.Of(&k.Cell)
	if s == nil {
		if args.NoMkStream {
			return XID{}, errs.ErrNotFound
		}
		s, growth = new(stream.Stream), growth+streamCost
	}
	id, err := args.next(&k, s.Marks().Last)
	if err != nil {
		return XID{}, err
	}
	if err := k.Reserve(growth); err != nil {
		return XID{}, err
	}
	k.Cell.Large = s
	s.Append(k.Cell.Rec, id, fields)
	k.Notify("xadd")
	args.Trim.apply(&k, s)
	return XID(id), nil
}

// next returns the ID of the entry that follows last.
func (a *XAddArgs) next(k *keyspace.Key, last stream.ID) (stream.ID, error) {
	id := stream.ID(a.ID)
	after, ok := last.Next()
	switch {
	case !ok:
		return id, errs.ErrStreamExhausted
	case a.AutoSeq && id.Ms == after.Ms:
		return after, nil
	case a.AutoSeq:
		id.Seq = 0
	case a.ID == XID{}:
		if id.Ms = uint64(max(k.Now(), 0)); id.Less(after) {
			return after, nil
		}
	}
	if id.Less(after) {
		return id, errs.ErrStreamIDTooSmall
	}
	return id, nil
}

// XTrimArgs says which of a stream's oldest entries to remove. The zero value removes none.
type XTrimArgs struct {
	MaxLen int64 // keep only this many, unless it is 0
	MinID  XID   // or else keep only those from this ID on
	All    bool  // or else keep none, as Redis's MAXLEN 0 does
	Approx bool  // remove only whole chunks, of up to 100 entries or 4 KiB
	Limit  int64 // with Approx, remove at most this many: 10,000 by default, and any number if it is negative
}

func (a *XTrimArgs) check() error {
	switch byID := (a.MinID != XID{}); {
	case a.MaxLen < 0:
		return fmt.Errorf("%w: MaxLen %d is negative", errs.ErrInvalid, a.MaxLen)
	case a.MaxLen > 0 && (byID || a.All) || byID && a.All:
		return fmt.Errorf("%w: only one of MaxLen, MinID and All can be set", errs.ErrInvalid)
	case a.Limit != 0 && !a.Approx:
		return fmt.Errorf("%w: Limit needs Approx", errs.ErrInvalid)
	}
	return nil
}

func (a *XTrimArgs) apply(k *keyspace.Key, s *stream.Stream) int64 {
	const defaultLimit = 10_000
	trim := stream.Trim{MaxLen: a.MaxLen, MinID: stream.ID(a.MinID), Approx: a.Approx}
	if a.MinID != (XID{}) {
		trim.MaxLen = -1
	} else if a.MaxLen == 0 && !a.All {
		return 0
	}
	if a.Approx {
		trim.Limit = cmp.Or(a.Limit, defaultLimit)
	}
	removed := s.Trim(k.Cell.Rec, trim)
	if removed > 0 {
		k.Notify("xtrim")
	}
	return removed
}

// XTrim removes the oldest entries and returns how many: 0 for a missing key. A stream that is emptied stays.
func (c Commands) XTrim(key string, args XTrimArgs) (removed int64, err error) {
	if err := args.check(); err != nil {
		return 0, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if s := stream.Of(&k.Cell); s != nil {
		removed = args.apply(&k, s)
	}
	return removed, nil
}

// XDel removes entries and returns how many there were: 0 for a missing key. Those that are pending stay pending.
func (c Commands) XDel(key string, ids ...XID) (removed int64, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	s := stream.Of(&k.Cell)
	for _, id := range ids {
		if s != nil && s.Delete(k.Cell.Rec, stream.ID(id)) {
			removed++
		}
	}
	if removed > 0 {
		k.Notify("xdel")
	}
	return removed, nil
}

// XLen returns the number of entries: 0 for a missing key.
func (c Commands) XLen(key string) (length int64, err error) {
	return readCell(c, key, cell.Stream, func(in cell.Cell) (int64, error) {
		if s := stream.Of(&in); s != nil {
			return s.Len(), nil
		}
		return 0, nil
	})
}

// XSetIDArgs are the options of [Commands.XSetID]. The zero value changes neither.
type XSetIDArgs struct {
	EntriesAdded Maybe[int64] // how many entries the stream has ever had
	MaxDeletedID XID          // the greatest ID that XDel has removed
}

// XSetID sets the ID that the next entry must exceed. It returns ErrNotFound for a missing key, and ErrInvalid if the
// ID is less than that of an entry or the greatest deleted, or if EntriesAdded is less than the stream's length.
func (c Commands) XSetID(key string, last XID, args XSetIDArgs) (err error) {
	var k keyspace.Key
	s, err := c.openStream(&k, key, keyspace.Write)
	if err != nil {
		return err
	}
	defer k.Close(&err)
	old := s.Marks()
	marks := stream.Marks{Last: stream.ID(last), MaxDeleted: cmp.Or(stream.ID(args.MaxDeletedID), old.MaxDeleted), Added: old.Added}
	if args.EntriesAdded.OK {
		marks.Added = args.EntriesAdded.Value
	}
	switch {
	case marks.Last.Less(old.MaxDeleted) || marks.Last.Less(marks.MaxDeleted):
		return errs.ErrStreamBelowDeleted
	case marks.Last.Less(s.Top()):
		return errs.ErrStreamBelowTop
	case marks.Added < s.Len():
		return errs.ErrStreamAdded
	}
	s.SetMarks(k.Cell.Rec, marks)
	k.Notify("xsetid")
	return nil
}

// openStream is openAs for a stream that must exist.
func (c Commands) openStream(k *keyspace.Key, key string, access keyspace.Access) (*stream.Stream, error) {
	err := c.openAs(k, key, cell.Stream, access)
	if err == nil && !k.Exists() {
		err = errs.ErrNotFound
		k.Close(&err)
	}
	return stream.Of(&k.Cell), err
}
