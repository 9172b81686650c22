package types

import (
	"fmt"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/stream"
)

// XPendingSummary sums up a group's pending entries.
type XPendingSummary struct {
	Count       int64
	First, Last XID         // zero if Count is 0
	Consumers   []XConsumer // those that have any, in the order of their names
}

// XPending sums up the entries that a group has delivered and that were not acknowledged. A missing key or group is
// ErrNoGroup.
func (c Commands) XPending(key, group string) (summary XPendingSummary, err error) {
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Read)
	if err != nil {
		return summary, err
	}
	defer k.Close(&err)
	first, last := g.PendingBounds()
	summary = XPendingSummary{Count: g.PendingCount(), First: XID(first), Last: XID(last)}
	for consumer := range g.Consumers() {
		if consumer.PendingCount() > 0 {
			summary.Consumers = append(summary.Consumers, streamConsumerInfo(consumer, k.Now()))
		}
	}
	return summary, nil
}

// XPendingEntry is the state of a pending entry.
type XPendingEntry struct {
	ID          XID
	Consumer    string
	DeliveredAt time.Time     // the last time
	Idle        time.Duration // since then
	Deliveries  int64
}

// XPendingArgs selects pending entries. The zero value selects all.
type XPendingArgs struct {
	Start, End XBound
	Count      int64         // at most this many, unless it is 0
	MinIdle    time.Duration // only those that were last delivered at least this long ago
	Consumer   Maybe[string] // only this consumer's
}

// XPendingExt lists a group's pending entries in the order of their IDs. A missing key or group is ErrNoGroup.
func (c Commands) XPendingExt(key, group string, args XPendingArgs) (_ []XPendingEntry, err error) {
	if args.Count, err = streamCount(args.Count); err != nil {
		return nil, err
	}
	if err := checkStreamIdle(args.MinIdle); err != nil {
		return nil, err
	}
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Read)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	var owner *stream.Consumer
	if args.Consumer.OK {
		if owner = g.Consumer(args.Consumer.Value); owner == nil {
			return nil, nil
		}
	}
	return streamPending(g, owner, args, k.Now()), nil
}

// streamPending lists the pending entries of owner, or all if that is nil. args.Count is a limit.
func streamPending(g *stream.Group, owner *stream.Consumer, args XPendingArgs, now int64) (entries []XPendingEntry) {
	first, last := streamInterval(args.Start, args.End)
	g.Pending(owner, first, func(id stream.ID, d stream.Delivery) bool {
		if last.Less(id) {
			return false
		}
		if idle := streamIdle(d.At, now); idle >= args.MinIdle {
			entries = append(entries, XPendingEntry{XID(id), d.Owner.Name(), time.UnixMilli(d.At), idle, d.Count})
		}
		return int64(len(entries)) < args.Count
	})
	return entries
}

func streamIdle(since, now int64) time.Duration {
	if since >= now {
		return 0
	}
	return store.TimeLeft(since, now)
}

func checkStreamIdle(idle time.Duration) error {
	if idle < 0 {
		return fmt.Errorf("%w: the idle time %v is negative", errs.ErrInvalid, idle)
	}
	return nil
}
