package command

import (
	"math"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

var streamCommands = []Command{
	{Name: "xadd", Arity: -5, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: xadd},
	{Name: "xtrim", Arity: -4, Flags: Write, Keys: oneKey, Run: xtrim},
	{Name: "xdel", Arity: -3, Flags: Write | Fast, Keys: oneKey, Run: xdel},
	{Name: "xlen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Run: func(c *Call) error { return c.replyInt(c.DB.XLen(c.Args[1])) }},
	{Name: "xsetid", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: oneKey, Run: xsetid},
	{Name: "xrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error { return xrange(c, c.Args[2], c.Args[3], c.DB.XRange) }},
	{Name: "xrevrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error { return xrange(c, c.Args[3], c.Args[2], c.DB.XRevRange) }},
	{Name: "xread", Arity: -4, Flags: ReadOnly | Blocking, FindKeys: xreadKeys, Run: func(c *Call) error { return xread(c, false) }},
	{Name: "xreadgroup", Arity: -7, Flags: Write | Blocking, FindKeys: xreadKeys, Run: func(c *Call) error { return xread(c, true) }},
	{Name: "xack", Arity: -4, Flags: Write | Fast, Keys: oneKey, Run: xack},
	{Name: "xpending", Arity: -3, Flags: ReadOnly, Keys: oneKey, Run: xpending},
	{Name: "xclaim", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: xclaim},
	{Name: "xautoclaim", Arity: -6, Flags: Write | Fast, Keys: oneKey, Run: xautoclaim},
	{Name: "xgroup", Arity: -2, Subcommands: []Command{
		{Name: "xgroup|create", Arity: -5, Flags: Write | DenyOOM, Keys: subcommandKey, Run: xgroupCreate},
		{Name: "xgroup|setid", Arity: -5, Flags: Write, Keys: subcommandKey, Run: xgroupSetID},
		{Name: "xgroup|destroy", Arity: 4, Flags: Write, Keys: subcommandKey, Run: xgroupDestroy},
		{Name: "xgroup|createconsumer", Arity: 5, Flags: Write | DenyOOM, Keys: subcommandKey, Run: xgroupCreateConsumer},
		{Name: "xgroup|delconsumer", Arity: 5, Flags: Write, Keys: subcommandKey, Run: xgroupDelConsumer},
		{Name: "xgroup|help", Arity: 2, Run: Help(
			"CREATE <key> <group> <id|$> [MKSTREAM] [ENTRIESREAD <count>]",
			"SETID <key> <group> <id|$> [ENTRIESREAD <count>]",
			"DESTROY <key> <group>",
			"CREATECONSUMER <key> <group> <consumer>",
			"DELCONSUMER <key> <group> <consumer>")},
	}},
	{Name: "xinfo", Arity: -2, Subcommands: []Command{
		{Name: "xinfo|stream", Arity: -3, Flags: ReadOnly, Keys: subcommandKey, Run: xinfoStream},
		{Name: "xinfo|groups", Arity: 3, Flags: ReadOnly, Keys: subcommandKey, Run: xinfoGroups},
		{Name: "xinfo|consumers", Arity: 4, Flags: ReadOnly, Keys: subcommandKey, Run: xinfoConsumers},
		{Name: "xinfo|help", Arity: 2, Run: Help("STREAM <key> [FULL [COUNT <count>]]", "GROUPS <key>", "CONSUMERS <key> <group>")},
	}},
}

var streamMessages = []message{
	{errs.ErrGroupExists, "BUSYGROUP Consumer Group name already exists"},
	{errs.ErrStreamIDTooSmall, "ERR The ID specified in XADD is equal or smaller than the target stream top item"},
	{errs.ErrStreamExhausted, "ERR The stream has exhausted the last possible ID, unable to add more items"},
	{errs.ErrStreamBelowTop, "ERR The ID specified in XSETID is smaller than the target stream top item"},
	{errs.ErrStreamBelowDeleted, "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"},
	{errs.ErrStreamAdded, "ERR The entries_added specified in XSETID is smaller than the target stream length"},
}

// streamTrim reads the options that XADD and XTRIM share.
type streamTrim struct {
	types.XTrimArgs
	chosen bool // MAXLEN or MINID was given
	limit  types.Maybe[int64]
}

// option takes the next option if it is about trimming.
func (t *streamTrim) option(c *Call) bool {
	switch {
	case c.option("maxlen", 1):
		t.choose(c)
		t.MaxLen = c.streamNatural(c.next(), "ERR The MAXLEN argument must be >= 0.")
		t.All = t.MaxLen == 0
	case c.option("minid", 1):
		t.choose(c)
		t.MinID = c.streamID(c.next())
	case c.option("limit", 1):
		t.limit = types.Maybe[int64]{Value: c.streamNatural(c.next(), "ERR The LIMIT argument must be >= 0."), OK: true}
	default:
		return false
	}
	return true
}

func (t *streamTrim) choose(c *Call) {
	if t.chosen {
		c.fail(Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
	}
	if t.chosen, t.Approx = true, c.option("~", 1); !t.Approx {
		c.option("=", 1)
	}
}

func (t *streamTrim) finish(c *Call, required bool) types.XTrimArgs {
	switch {
	case t.limit.Value != 0 && !t.chosen:
		c.fail(Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"))
	case required && !t.chosen:
		c.fail(Error("ERR syntax error, XTRIM must be called with a trimming strategy"))
	case t.limit.OK && !t.Approx:
		c.fail(Error("ERR syntax error, LIMIT cannot be used without the special ~ option"))
	case t.limit.OK && t.limit.Value == 0:
		t.Limit = -1
	default:
		t.Limit = t.limit.Value
	}
	return t.XTrimArgs
}

func xadd(c *Call) error {
	var (
		args types.XAddArgs
		trim streamTrim
		id   string
	)
	for c.from(2); c.more(); {
		if c.option("nomkstream", 0) {
			args.NoMkStream = true
		} else if !trim.option(c) {
			if id = CString(c.next()); id != "*" {
				args.ID, args.AutoSeq = c.streamNewID(id)
			}
			break
		}
	}
	switch args.Trim = trim.finish(c, false); {
	case c.err != nil:
		return c.err
	case len(c.rest) == 0 || len(c.rest)%2 != 0:
		return errArity("xadd")
	case id != "*" && !args.AutoSeq && args.ID == types.XID{}:
		return Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	added, err := c.DB.XAddArgs(c.Args[1], args, c.rest...)
	if err != nil {
		return c.replyNull(err)
	}
	c.writeStreamID(added)
	return nil
}

func xtrim(c *Call) error {
	var trim streamTrim
	for c.from(2); c.more(); {
		if !trim.option(c) {
			c.fail(ErrSyntax)
		}
	}
	args := trim.finish(c, true)
	if c.err != nil {
		return c.err
	}
	return c.replyInt(c.DB.XTrim(c.Args[1], args))
}

func xdel(c *Call) error {
	ids := c.streamIDs(c.Args[2:])
	if c.err == nil {
		return c.replyInt(c.DB.XDel(c.Args[1], ids...))
	}
	return c.replyZeroIfMissing(c.findStream(c.Args[1]))
}

// replyZeroIfMissing answers a call with a bad ID, which Redis reads only once it has found what the call names.
func (c *Call) replyZeroIfMissing(found error) error {
	switch {
	case missing(found):
		return c.replyInt(0, nil)
	case found != nil:
		return found
	}
	return c.err
}

func xsetid(c *Call) error {
	var args types.XSetIDArgs
	last := c.streamID(c.Args[2])
	for c.from(3); c.more(); {
		switch {
		case c.option("entriesadded", 1):
			args.EntriesAdded = types.Maybe[int64]{Value: c.streamNatural(c.next(), "ERR entries_added must be positive"), OK: true}
		case c.option("maxdeletedid", 1):
			if args.MaxDeletedID = c.streamID(c.next()); last.Compare(args.MaxDeletedID) < 0 {
				c.fail(Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"))
			}
		default:
			c.fail(ErrSyntax)
		}
	}
	if c.err != nil {
		return c.err
	}
	return c.replyOK(c.DB.XSetID(c.Args[1], last, args))
}

func xrange(c *Call, start, end string, read func(string, types.XRangeArgs) ([]types.XEntry, error)) error {
	args := types.XRangeArgs{Start: c.streamStart(start).Inclusive(), End: c.streamEnd(end).Inclusive(), Count: math.MaxInt64}
	for c.from(4); c.more() && c.option("count", 1); {
		args.Count = c.int(c.next())
	}
	if err := c.end(); err != nil {
		return err
	}
	if args.Count > 0 {
		entries, err := read(c.Args[1], args)
		c.writeStreamEntries(entries)
		return err
	}
	err := c.findStream(c.Args[1])
	if missing(err) {
		return c.replyStrings(nil, nil)
	}
	c.Reply.NullArray()
	return err
}
