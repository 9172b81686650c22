package types

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/stream"
)

// XClaimArgs say who claims in [Commands.XClaim], and how.
type XClaimArgs struct {
	Group      string
	Consumer   string        // is created if it is missing
	MinIdle    time.Duration // claim only entries that were last delivered at least this long ago
	Idle       time.Duration // record the delivery as made this long ago
	Time       time.Time     // or else as made at this time; one before 1970 or after now is taken as now
	RetryCount Maybe[int64]  // set the number of deliveries, instead of adding one
	Force      bool          // also claim entries that are not pending
	JustID     bool          // return no fields, and count no delivery
	LastID     XID           // move the group forward to this ID
}

func (a *XClaimArgs) check() error {
	switch {
	case a.Idle != 0 && !a.Time.IsZero():
		return fmt.Errorf("%w: only one of Idle and Time can be set", errs.ErrInvalid)
	case a.RetryCount.Value < 0:
		return fmt.Errorf("%w: RetryCount %d is negative", errs.ErrInvalid, a.RetryCount.Value)
	}
	return cmp.Or(checkStreamIdle(a.MinIdle), checkStreamIdle(a.Idle))
}

// A streamClaim moves pending entries to one consumer.
type streamClaim struct {
	*XClaimArgs
	stream   *stream.Stream
	group    *stream.Group
	consumer *stream.Consumer
	claimed  streamBatch
}

// take claims one entry if it may, and reports whether the entry exists. One that does not is pending no more.
func (cl *streamClaim) take(k *keyspace.Key, id stream.ID) (exists bool) {
	e, exists := cl.stream.Get(id)
	if !exists {
		cl.group.Ack(k.Cell.Rec, id)
		return false
	}
	d, pending := cl.group.Delivery(id)
	switch {
	case !pending && cl.Force:
		d.Count = 1
	case !pending || streamIdle(d.At, k.Now()) < cl.MinIdle:
		return true
	}
	if d.Owner, d.At = cl.consumer, k.Now()-cl.Idle.Milliseconds(); !cl.Time.IsZero() {
		d.At = cl.Time.UnixMilli()
	}
	if d.At < 0 || d.At > k.Now() {
		d.At = k.Now()
	}
	if cl.RetryCount.OK {
		d.Count = cl.RetryCount.Value
	} else if !cl.JustID {
		d.Count = streamOneMore(d.Count)
	}
	if streamDeliver(k, cl.group, id, d); cl.JustID {
		cl.claimed.entries = append(cl.claimed.entries, XEntry{ID: XID(id)})
	} else {
		cl.claimed.add(e)
	}
	return true
}

func streamOneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }

// XClaim gives pending entries to a consumer, and returns those that it got. A pending entry that was deleted from the
// stream is pending no more. A missing key or group is ErrNoGroup.
func (c Commands) XClaim(key string, args XClaimArgs, ids ...XID) (_ []XEntry, err error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	var k keyspace.Key
	s, g, err := c.openGroup(&k, key, args.Group, keyspace.Write)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	forced := 0
	if args.Force {
		forced = len(ids)
	}
	consumer, err := streamConsumer(&k, g, args.Consumer, forced)
	if err != nil {
		return nil, err
	}
	if at := g.Position(); at.Last.Less(stream.ID(args.LastID)) {
		g.SetPosition(k.Cell.Rec, stream.Position{Last: stream.ID(args.LastID), Read: at.Read})
	}
	claim := streamClaim{&args, s, g, consumer, newStreamBatch(int64(len(ids)))}
	for _, id := range ids {
		claim.take(&k, stream.ID(id))
	}
	return claim.claimed.entries, nil
}

// XAutoClaimArgs say who claims in [Commands.XAutoClaim], and how.
type XAutoClaimArgs struct {
	Group    string
	Consumer string        // is created if it is missing
	MinIdle  time.Duration // claim only entries that were last delivered at least this long ago
	Start    XID           // the first ID to look at
	Count    int64         // claim or drop at most this many, and look at ten times as many; 100 by default
	JustID   bool          // return no fields, and count no delivery
}

// XAutoClaimResult is one step of a walk over a group's pending entries.
type XAutoClaimResult struct {
	Entries []XEntry // those that were claimed
	Deleted []XID    // those that had been deleted from the stream, and are pending no more
	Next    XID      // the Start of the next step, or zero at the end
}

// XAutoClaim is [Commands.XClaim] for the next pending entries from Start on. A missing key or group is ErrNoGroup.
func (c Commands) XAutoClaim(key string, args XAutoClaimArgs) (result XAutoClaimResult, err error) {
	const defaultCount, looksEach = 100, 10
	left, err := streamCount(cmp.Or(args.Count, defaultCount))
	if err = cmp.Or(err, checkStreamIdle(args.MinIdle)); err != nil {
		return result, err
	}
	var k keyspace.Key
	s, g, err := c.openGroup(&k, key, args.Group, keyspace.Write)
	if err != nil {
		return result, err
	}
	defer k.Close(&err)
	consumer, err := streamConsumer(&k, g, args.Consumer, 0)
	if err != nil {
		return result, err
	}
	left = min(left, g.PendingCount())
	claim := streamClaim{&XClaimArgs{MinIdle: args.MinIdle, JustID: args.JustID}, s, g, consumer, newStreamBatch(left)}
	id := g.NextPending(stream.ID(args.Start))
	for looks := left * looksEach; id != (stream.ID{}) && looks > 0 && int64(len(claim.claimed.entries)+len(result.Deleted)) < left; looks-- {
		if !claim.take(&k, id) {
			result.Deleted = append(result.Deleted, XID(id))
		}
		var more bool
		if id, more = id.Next(); more {
			id = g.NextPending(id)
		}
	}
	result.Entries, result.Next = claim.claimed.entries, XID(id)
	return result, nil
}
