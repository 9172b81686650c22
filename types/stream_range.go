package types

import (
	"cmp"
	"fmt"
	"iter"
	"math"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/stream"
)

// XEntry is an entry of a stream.
type XEntry struct {
	ID     XID
	Fields []string // names and values in turn, as they were added; nil for a pending entry that was deleted
}

// Get returns the value of the first field with this name, or "".
func (e XEntry) Get(name string) string {
	for i := 1; i < len(e.Fields); i += 2 {
		if e.Fields[i-1] == name {
			return e.Fields[i]
		}
	}
	return ""
}

// streamBatch collects entries, whose fields share a few allocations.
type streamBatch struct {
	entries []XEntry
	spare   []string
	expect  int // about how many entries are to come
}

func newStreamBatch(count int64) streamBatch { return streamBatch{expect: int(min(count, 16))} }

func (b *streamBatch) add(e stream.Entry) {
	var buffer [16]string
	fields := e.AppendFields(buffer[:0])
	if b.entries == nil {
		b.entries = make([]XEntry, 0, b.expect)
	}
	if len(b.spare) < len(fields) {
		b.spare = make([]string, max(len(fields), min(len(fields)*max(b.expect, len(b.entries)), 512)))
	}
	n := copy(b.spare, fields)
	b.entries, b.spare = append(b.entries, XEntry{XID(e.ID()), b.spare[:n:n]}), b.spare[n:]
}

// streamRange returns up to count entries from first to last.
func streamRange(s *stream.Stream, first, last stream.ID, count int64, reverse bool) []XEntry {
	if first == last {
		count = 1
	}
	batch := newStreamBatch(min(count, s.Len()))
	visit := func(e stream.Entry) bool {
		batch.add(e)
		return int64(len(batch.entries)) < count
	}
	if reverse {
		s.Descend(first, last, visit)
	} else {
		s.Ascend(first, last, visit)
	}
	return batch.entries
}

// streamCount turns a Count option, where 0 is no limit, into a limit.
func streamCount(count int64) (int64, error) {
	if count < 0 {
		return 0, fmt.Errorf("%w: Count %d is negative; use 0 for no limit", errs.ErrInvalid, count)
	}
	return cmp.Or(count, math.MaxInt64), nil
}

// XRangeArgs selects entries. The zero value selects all.
type XRangeArgs struct {
	Start, End XBound // the lower and the upper end, in either direction
	Count      int64  // at most this many, unless it is 0
}

// XRange returns entries, oldest first: none for a missing key.
func (c Commands) XRange(key string, args XRangeArgs) ([]XEntry, error) {
	return c.xrange(key, args, false)
}

// XRevRange is [Commands.XRange], newest first.
func (c Commands) XRevRange(key string, args XRangeArgs) ([]XEntry, error) {
	return c.xrange(key, args, true)
}

func (c Commands) xrange(key string, args XRangeArgs, reverse bool) (entries []XEntry, err error) {
	count, err := streamCount(args.Count)
	if err != nil {
		return nil, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Read); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	if s := stream.Of(&k.Cell); s != nil {
		first, last := streamInterval(args.Start, args.End)
		entries = streamRange(s, first, last, count, reverse)
	}
	return entries, nil
}

// XRangeAll iterates over [Commands.XRange], reading 100 entries at a time. The loop's body may use the cache: an entry
// that is there throughout comes exactly once, and one that is added or deleted meanwhile may or may not. An error is
// the last element.
func (c Commands) XRangeAll(key string, args XRangeArgs) iter.Seq2[XEntry, error] {
	return c.xrangeAll(key, args, false)
}

// XRevRangeAll is [Commands.XRangeAll], newest first.
func (c Commands) XRevRangeAll(key string, args XRangeArgs) iter.Seq2[XEntry, error] {
	return c.xrangeAll(key, args, true)
}

func (c Commands) xrangeAll(key string, args XRangeArgs, reverse bool) iter.Seq2[XEntry, error] {
	const step = 100
	return func(yield func(XEntry, error) bool) {
		page, left := args, cmp.Or(args.Count, math.MaxInt64)
		yieldPages(yield, func() ([]XEntry, bool, error) {
			page.Count = min(left, step)
			entries, err := c.xrange(key, page, reverse)
			if left -= page.Count; len(entries) < step {
				return entries, false, err
			}
			if rest := entries[step-1].ID.Exclusive(); reverse {
				page.End = rest
			} else {
				page.Start = rest
			}
			return entries, left > 0, err
		})
	}
}
