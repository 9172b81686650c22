package command

import (
	"cmp"

	"github.com/seawall/seawall/types"
)

// A streamReport writes the fields of XINFO's maps.
type streamReport struct{ *Call }

// field writes a name. Its value must follow.
func (r streamReport) field(name string) *Reply {
	r.Reply.Bulk(name)
	return &r.Reply
}

func (r streamReport) maybeInt(name string, n types.Maybe[int64]) {
	r.field(name)
	r.writeMaybeInt(n)
}

func (r streamReport) entry(name string, e types.Maybe[types.XEntry]) {
	if r.field(name); e.OK {
		r.writeStreamEntry(e.Value)
	} else {
		r.Reply.Null()
	}
}

// stream begins a stream's map, which will have so many more fields.
func (r streamReport) stream(info types.XInfo, more int) {
	r.Reply.Map(7 + more)
	r.field("length").Int(info.Length)
	r.field("radix-tree-keys").Int(info.Chunks)
	r.field("radix-tree-nodes").Int(info.Chunks + 1)
	r.field("last-generated-id").Bulk(info.LastID.String())
	r.field("max-deleted-entry-id").Bulk(info.MaxDeletedID.String())
	r.field("entries-added").Int(info.EntriesAdded)
	r.field("recorded-first-entry-id").Bulk(info.FirstID.String())
}

func (r streamReport) position(g types.XGroup) {
	r.field("last-delivered-id").Bulk(g.LastDeliveredID.String())
	r.maybeInt("entries-read", g.EntriesRead)
	r.maybeInt("lag", g.Lag)
}

func (r streamReport) pending(count int64, entries []types.XPendingEntry, withConsumer bool) {
	r.field("pel-count").Int(count)
	r.field("pending").Array(len(entries))
	for _, e := range entries {
		r.writePending(e, withConsumer, e.DeliveredAt.UnixMilli())
	}
}

func (r streamReport) fullGroup(g types.XGroupFull) {
	r.Reply.Map(7)
	r.field("name").Bulk(g.Name)
	r.position(g.XGroup)
	r.pending(g.Pending, g.PendingEntries, true)
	r.field("consumers").Array(len(g.Members))
	for _, consumer := range g.Members {
		r.Reply.Map(5)
		r.field("name").Bulk(consumer.Name)
		r.field("seen-time").Int(consumer.SeenAt.UnixMilli())
		r.activity("active-time", consumer.XConsumer, consumer.ActiveAt.UnixMilli())
		r.pending(consumer.Pending, consumer.PendingEntries, false)
	}
}

// activity writes millis, or -1 for a consumer that was never active.
func (r streamReport) activity(name string, consumer types.XConsumer, millis int64) {
	if !consumer.Inactive.OK {
		millis = -1
	}
	r.field(name).Int(millis)
}

func xinfoStream(c *Call) error {
	if len(c.Args) > 3 {
		return xinfoStreamFull(c)
	}
	info, err := c.DB.XInfoStream(c.Args[2])
	r := streamReport{c}
	r.stream(info.XInfo, 3)
	r.field("groups").Int(info.Groups)
	r.entry("first-entry", info.First)
	r.entry("last-entry", info.Last)
	return err
}

func xinfoStreamFull(c *Call) error {
	const defaultCount = 10
	key, count := c.Args[2], int64(defaultCount)
	c.from(3)
	switch full := c.option("full", 0); {
	case full && len(c.rest) == 2 && c.option("count", 1):
		if count = c.int(c.next()); count < 0 {
			count = defaultCount
		}
	case !full || c.more():
		c.fail(ErrSubcommand(c.Args))
	}
	if c.err != nil {
		return cmp.Or(c.findStream(key), c.err)
	}
	info, err := c.DB.XInfoStreamFull(key, count)
	r := streamReport{c}
	r.stream(info.XInfo, 2)
	r.field("entries")
	c.writeStreamEntries(info.Entries)
	r.field("groups").Array(len(info.Groups))
	for _, g := range info.Groups {
		r.fullGroup(g)
	}
	return err
}

func xinfoGroups(c *Call) error {
	groups, err := c.DB.XInfoGroups(c.Args[2])
	r := streamReport{c}
	c.Reply.Array(len(groups))
	for _, g := range groups {
		c.Reply.Map(6)
		r.field("name").Bulk(g.Name)
		r.field("consumers").Int(g.Consumers)
		r.field("pending").Int(g.Pending)
		r.position(g)
	}
	return err
}

func xinfoConsumers(c *Call) error {
	consumers, err := c.DB.XInfoConsumers(c.Args[2], c.Args[3])
	r := streamReport{c}
	c.Reply.Array(len(consumers))
	for _, consumer := range consumers {
		c.Reply.Map(4)
		r.field("name").Bulk(consumer.Name)
		r.field("pending").Int(consumer.Pending)
		r.field("idle").Int(consumer.Idle.Milliseconds())
		r.activity("inactive", consumer, consumer.Inactive.Value.Milliseconds())
	}
	return c.subcommandFault(err, errNoSuchKey)
}
