package command

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/seawall/seawall/types"
)

func errNoKeyOrGroup(key, group string) Error {
	return Errorf("NOGROUP No such key '%s' or consumer group '%s'", CString(key), CString(group))
}

// groupFault words the error of a command whose first arguments are a key and a group.
func (c *Call) groupFault(err error) error {
	if missing(err) {
		return errNoKeyOrGroup(c.Args[1], c.Args[2])
	}
	return err
}

func xack(c *Call) error {
	key, group, ids := c.Args[1], c.Args[2], c.streamIDs(c.Args[3:])
	if c.err == nil {
		return c.replyInt(c.DB.XAck(key, group, ids...))
	}
	return c.replyZeroIfMissing(c.findGroup(key, group))
}

func xpending(c *Call) error {
	key, group := c.Args[1], c.Args[2]
	switch n := len(c.Args); {
	case n == 3:
		return xpendingSummary(c)
	case n < 6 || n > 9:
		return ErrSyntax
	}
	var args types.XPendingArgs
	if c.from(3); c.option("idle", 1) {
		args.MinIdle = streamIdle(c.int(c.next()))
	}
	start, end := c.next(), c.next()
	args.Count = c.int(c.next())
	args.Start, args.End = c.streamStart(start).Inclusive(), c.streamEnd(end).Inclusive()
	if c.more() { // Redis ignores whatever follows the consumer
		args.Consumer = types.Maybe[string]{Value: c.next(), OK: true}
	}
	if c.err != nil {
		return c.err
	}
	if args.Count <= 0 {
		return c.replyStrings(nil, c.groupFault(c.findGroup(key, group)))
	}
	entries, err := c.DB.XPendingExt(key, group, args)
	c.Reply.Array(len(entries))
	for _, e := range entries {
		c.writePending(e, true, e.Idle.Milliseconds())
	}
	return c.groupFault(err)
}

func (c *Call) writePending(e types.XPendingEntry, withConsumer bool, millis int64) {
	if withConsumer {
		c.Reply.Array(4)
	} else {
		c.Reply.Array(3)
	}
	if c.writeStreamID(e.ID); withConsumer {
		c.Reply.Bulk(e.Consumer)
	}
	c.Reply.Int(millis)
	c.Reply.Int(e.Deliveries)
}

func xpendingSummary(c *Call) error {
	summary, err := c.DB.XPending(c.Args[1], c.Args[2])
	c.Reply.Array(4)
	if c.Reply.Int(summary.Count); summary.Count == 0 {
		c.Reply.Null()
		c.Reply.Null()
		c.Reply.NullArray()
		return c.groupFault(err)
	}
	c.writeStreamID(summary.First)
	c.writeStreamID(summary.Last)
	c.Reply.Array(len(summary.Consumers))
	for _, consumer := range summary.Consumers {
		c.Reply.Strings([]string{consumer.Name, strconv.FormatInt(consumer.Pending, 10)})
	}
	return nil
}

func xclaim(c *Call) error {
	key, args := c.Args[1], types.XClaimArgs{Group: c.Args[2], Consumer: c.Args[3]}
	args.MinIdle = streamIdle(c.anyIntOr(c.Args[4], "ERR Invalid min-idle-time argument for XCLAIM"))
	var ids []types.XID
	for c.from(5); c.more(); c.next() {
		id, ok := parseStreamID(c.rest[0], 0)
		if !ok {
			break
		}
		ids = append(ids, id)
	}
	for c.more() {
		switch {
		case c.option("force", 0):
			args.Force = true
		case c.option("justid", 0):
			args.JustID = true
		case c.option("idle", 1):
			args.Idle, args.Time = streamIdle(c.anyIntOr(c.next(), "ERR Invalid IDLE option argument for XCLAIM")), time.Time{}
		case c.option("time", 1):
			args.Idle, args.Time = 0, time.UnixMilli(c.anyIntOr(c.next(), "ERR Invalid TIME option argument for XCLAIM"))
		case c.option("retrycount", 1):
			n := c.anyIntOr(c.next(), "ERR Invalid RETRYCOUNT option argument for XCLAIM")
			args.RetryCount = types.Maybe[int64]{Value: max(n, 0), OK: n >= 0}
		case c.option("lastid", 1):
			args.LastID = c.streamID(c.next())
		default:
			c.fail(Errorf("ERR Unrecognized XCLAIM option '%s'", CString(c.next())))
		}
	}
	if c.err != nil {
		return cmp.Or(c.groupFault(c.findGroup(key, args.Group)), c.err)
	}
	entries, err := c.DB.XClaim(key, args, ids...)
	c.writeClaimed(entries, args.JustID)
	return c.groupFault(err)
}

func (c *Call) writeClaimed(entries []types.XEntry, justID bool) {
	if !justID {
		c.writeStreamEntries(entries)
		return
	}
	c.Reply.Array(len(entries))
	for _, e := range entries {
		c.writeStreamID(e.ID)
	}
}

func xautoclaim(c *Call) error {
	const maxCount = math.MaxInt64 / 16
	args := types.XAutoClaimArgs{Group: c.Args[2], Consumer: c.Args[3]}
	args.MinIdle = streamIdle(c.anyIntOr(c.Args[4], "ERR Invalid min-idle-time argument for XAUTOCLAIM"))
	args.Start = c.streamStart(c.Args[5])
	for c.from(6); c.more(); {
		switch {
		case c.option("count", 1):
			args.Count = c.intOr(c.next(), 1, maxCount, "ERR COUNT must be > 0")
		case c.option("justid", 0):
			args.JustID = true
		default:
			c.fail(ErrSyntax)
		}
	}
	if c.err != nil {
		return c.err
	}
	result, err := c.DB.XAutoClaim(c.Args[1], args)
	c.Reply.Array(3)
	c.writeStreamID(result.Next)
	c.writeClaimed(result.Entries, args.JustID)
	c.Reply.Array(len(result.Deleted))
	for _, id := range result.Deleted {
		c.writeStreamID(id)
	}
	return c.groupFault(err)
}
