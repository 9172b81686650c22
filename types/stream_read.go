package types

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/stream"
)

// XFrom says where to read a stream from.
type XFrom struct {
	Key   string
	After XID // read what comes after this ID
	// New takes the place of After. For XRead it is Redis's "$": entries added after the call began. For XReadGroup it
	// is ">": entries that the group has not delivered.
	New bool
}

// XStream is what was read from one stream.
type XStream struct {
	Key     string
	Entries []XEntry
}

func checkStreamSources(from []XFrom, count int64) (limit int64, err error) {
	if len(from) == 0 {
		return 0, fmt.Errorf("%w: there is no stream to read", errs.ErrInvalid)
	}
	for _, f := range from {
		if f.New && f.After != (XID{}) {
			return 0, fmt.Errorf("%w: only one of New and After can be set", errs.ErrInvalid)
		}
	}
	return streamCount(count)
}

func streamKeys(from []XFrom) []string {
	keys := make([]string, len(from))
	for i, f := range from {
		keys[i] = f.Key
	}
	return keys
}

// A streamReader reads one stream, and reports whether it belongs in the result.
type streamReader func(c Commands, from XFrom) (entries []XEntry, include bool, err error)

// readStreams reads several streams at one instant.
func (c Commands) readStreams(from []XFrom, read streamReader) (streams []XStream, err error) {
	each := func(c Commands) error {
		for _, f := range from {
			entries, include, err := read(c, f)
			if err != nil {
				return err
			}
			if include {
				streams = append(streams, XStream{f.Key, entries})
			}
		}
		return nil
	}
	if len(from) == 1 {
		err = each(c)
	} else {
		err = c.atomically(streamKeys(from), each)
	}
	if err != nil {
		return nil, err
	}
	return streams, nil
}

// XRead returns up to count entries from each stream, or all if count is 0. Streams that have none, and missing keys,
// are left out.
func (c Commands) XRead(count int64, from ...XFrom) ([]XStream, error) {
	limit, err := checkStreamSources(from, count)
	if err != nil {
		return nil, err
	}
	return c.readStreams(from, func(c Commands, f XFrom) ([]XEntry, bool, error) {
		if f.New {
			_, err := c.streamLast(f.Key)
			return nil, false, err
		}
		entries, err := c.XRange(f.Key, XRangeArgs{Start: f.After.Exclusive(), Count: limit})
		return entries, len(entries) > 0, err
	})
}

// streamLast returns the ID that a stream's next entry will exceed.
func (c Commands) streamLast(key string) (last XID, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Peek); err != nil {
		return XID{}, err
	}
	defer k.Close(&err)
	if s := stream.Of(&k.Cell); s != nil {
		last = XID(s.Marks().Last)
	}
	return last, nil
}

// XReadBlock is [Commands.XRead], but waits until there is an entry. Every waiter gets it.
func (b Blocking) XReadBlock(ctx context.Context, count int64, from ...XFrom) (streams []XStream, err error) {
	if _, err := checkStreamSources(from, count); err != nil {
		return nil, err
	}
	from = slices.Clone(from)
	err = keyspace.Handle(b).Block(ctx, keyspace.Wait{Kind: cell.Stream, Keys: streamKeys(from), Try: func(h keyspace.Handle) (_ bool, err error) {
		for i := range from {
			if f := &from[i]; f.New {
				if f.After, err = Commands(h).streamLast(f.Key); err != nil {
					return false, err
				}
				f.New = false
			}
		}
		streams, err = Commands(h).XRead(count, from...)
		return len(streams) > 0, err
	}})
	return streams, err
}

// XReadGroupArgs say who reads in [Commands.XReadGroup], and how.
type XReadGroupArgs struct {
	Group    string
	Consumer string // is created if it is missing
	Count    int64  // at most this many entries from each stream, unless it is 0
	NoAck    bool   // new entries do not become pending
}

// XReadGroup reads as a consumer of a group. With [XFrom.New] it takes entries that nobody in the group has had, which
// are then pending until [Commands.XAck]; a stream that has none is left out. Otherwise it delivers the consumer's own
// pending entries again. A missing key or group is ErrNoGroup.
//
// It takes no more entries than the cache has room to keep pending. If it has room for none that is ErrOutOfMemory,
// but a consumer with nothing pending still gets one, so that a full queue can drain.
func (c Commands) XReadGroup(args XReadGroupArgs, from ...XFrom) (_ []XStream, err error) {
	if args.Count, err = checkStreamSources(from, args.Count); err != nil {
		return nil, err
	}
	return c.readStreams(from, func(c Commands, f XFrom) ([]XEntry, bool, error) {
		entries, err := c.readGroup(&args, f)
		return entries, len(entries) > 0 || !f.New, err
	})
}

func (c Commands) readGroup(args *XReadGroupArgs, from XFrom) (entries []XEntry, err error) {
	var k keyspace.Key
	s, g, err := c.openGroup(&k, from.Key, args.Group, keyspace.Write)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	if !from.New {
		consumer, err := streamConsumer(&k, g, args.Consumer, 0)
		if err != nil {
			return nil, err
		}
		return streamRedeliver(&k, s, g, consumer, from.After, args.Count), nil
	}
	at := g.Position()
	first, last := streamInterval(XID(at.Last).Exclusive(), XBound{})
	count := min(args.Count, s.Len())
	for count > 1 && !args.NoAck && k.Reserve(count*stream.PendingCost) != nil {
		count /= 2
	}
	entries = streamRange(s, first, last, count, false)
	pending := len(entries)
	if args.NoAck {
		pending = 0
	}
	consumer, err := streamConsumer(&k, g, args.Consumer, pending)
	if errors.Is(err, errs.ErrOutOfMemory) && streamStarved(g, args.Consumer) {
		consumer, err = streamSee(&k, g, args.Consumer), nil
	}
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	for _, e := range entries {
		if at = s.After(at, stream.ID(e.ID)); !args.NoAck {
			streamDeliver(&k, g, at.Last, stream.Delivery{Owner: consumer, At: k.Now(), Count: 1})
		}
	}
	g.SetPosition(k.Cell.Rec, at)
	return entries, nil
}

// streamStarved reports whether a consumer has nothing pending. A new one counts only as a group's first, which bounds
// what a full cache takes on.
func streamStarved(g *stream.Group, name string) bool {
	if consumer := g.Consumer(name); consumer != nil {
		return consumer.PendingCount() == 0
	}
	return g.ConsumerCount() == 0
}

// streamRedeliver returns a consumer's pending entries, and counts a delivery of those that still exist.
func streamRedeliver(k *keyspace.Key, s *stream.Stream, g *stream.Group, consumer *stream.Consumer, after XID, count int64) []XEntry {
	batch := newStreamBatch(min(count, consumer.PendingCount()))
	for _, p := range streamPending(g, consumer, XPendingArgs{Start: after.Exclusive(), Count: count}, k.Now()) {
		if e, exists := s.Get(stream.ID(p.ID)); exists {
			batch.add(e)
			g.Deliver(k.Cell.Rec, e.ID(), stream.Delivery{Owner: consumer, At: k.Now(), Count: streamOneMore(p.Deliveries)})
		} else {
			batch.entries = append(batch.entries, XEntry{ID: p.ID})
		}
	}
	return batch.entries
}

// XReadGroupBlock is [Commands.XReadGroup], but waits if every stream is read with New and none has an entry. It ends
// with ErrNoGroup if a key or the group is removed meanwhile, and with ErrWrongType if a key takes another type.
func (b Blocking) XReadGroupBlock(ctx context.Context, args XReadGroupArgs, from ...XFrom) (streams []XStream, err error) {
	if _, err := checkStreamSources(from, args.Count); err != nil {
		return nil, err
	}
	err = keyspace.Handle(b).Block(ctx, keyspace.Wait{Kind: cell.Stream, Keys: streamKeys(from), Eager: true, Try: func(h keyspace.Handle) (_ bool, err error) {
		streams, err = Commands(h).XReadGroup(args, from...)
		return len(streams) > 0, err
	}})
	if err != nil { // the journal may have refused what the last try read
		return nil, err
	}
	return streams, nil
}
