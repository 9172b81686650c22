package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/stream"
	"github.com/seawall/seawall/types"
)

// xreadKeys is the FindKeys of XREAD and XREADGROUP.
func xreadKeys(args []string) []string {
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case is(arg, "block"), is(arg, "count"):
			i++
		case is(arg, "group"):
			i += 2
		case is(arg, "streams") && (len(args)-i)%2 == 1:
			n := (len(args) - i) / 2
			return args[i+1:][:n:n]
		case !is(arg, "noack"):
			return nil
		}
	}
	return nil
}

// streamRead is a call of XREAD or XREADGROUP.
type streamRead struct {
	types.XReadGroupArgs
	grouped bool
	timeout types.Maybe[time.Duration]
	from    []types.XFrom
}

func (r *streamRead) options(c *Call) {
	onlyGrouped := func(option string) {
		if !r.grouped {
			c.fail(Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option))
		}
	}
	hasGroup := false
	for c.err == nil && !c.option("streams", 1) {
		switch {
		case c.option("block", 1):
			if c.Script {
				c.fail(Errorf("ERR %s command is not allowed with BLOCK option from scripts", c.Args[0]))
			}
			r.timeout = types.Maybe[time.Duration]{Value: c.timeoutMillis(c.next()), OK: true}
		case c.option("count", 1):
			r.Count = max(0, c.int(c.next()))
		case c.option("group", 2):
			onlyGrouped("GROUP")
			r.Group, r.Consumer, hasGroup = c.next(), c.next(), true
		case c.option("noack", 0):
			onlyGrouped("NOACK")
			r.NoAck = true
		default:
			c.fail(ErrSyntax)
		}
	}
	if len(c.rest)%2 != 0 {
		c.fail(Errorf("ERR Unbalanced '%s' list of streams: for each stream key an ID or '%s' must be specified.", c.command.Name, r.newSymbol()))
	} else if r.grouped && !hasGroup {
		c.fail(Error("ERR Missing GROUP option for XREADGROUP"))
	}
}

func (r *streamRead) newSymbol() string {
	if r.grouped {
		return ">"
	}
	return "$"
}

// sources reads the keys and IDs, up to the first that is bad.
func (r *streamRead) sources(c *Call) {
	n := len(c.rest) / 2
	r.from = make([]types.XFrom, 0, n)
	for i := 0; i < n && c.err == nil; i++ {
		from := types.XFrom{Key: c.rest[i]}
		switch id := c.rest[n+i]; CString(id) {
		case r.newSymbol():
			from.New = true
		case "$":
			c.fail(Error("ERR The $ ID is meaningless in the context of XREADGROUP: you want to read the history of this " +
				"consumer by specifying a proper ID, or use the > ID to get new messages. The $ ID would just return an empty result set."))
		case ">":
			c.fail(Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."))
		default:
			if from.After = c.streamID(id); r.grouped && from.After == types.XID(stream.MaxID()) {
				from.After, from.New = types.XID{}, true // this is how Redis spells ">" to itself
			}
		}
		r.from = append(r.from, from)
	}
}

// firstFault returns the error of the first key that cannot be read.
func (r *streamRead) firstFault(c *Call) (err error) {
	for _, from := range r.from {
		if !r.grouped {
			_, err = c.DB.XLen(from.Key)
		} else if err = c.findGroup(from.Key, r.Group); missing(err) {
			return r.noGroup(from.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *streamRead) noGroup(key string) error {
	return errNoKeyOrGroup(key, r.Group) + " in XREADGROUP with GROUP option"
}

func (r *streamRead) run(c *Call) (streams []types.XStream, err error) {
	try := func() (err error) {
		if r.grouped {
			streams, err = c.DB.XReadGroup(r.XReadGroupArgs, r.from...)
		} else {
			streams, err = c.DB.XRead(r.Count, r.from...)
		}
		return err
	}
	if !r.timeout.OK {
		err = try()
		return streams, err
	}
	err = c.block(r.timeout.Value, try, func(ctx context.Context, b types.Blocking) (err error) {
		if r.grouped {
			streams, err = b.XReadGroupBlock(ctx, r.XReadGroupArgs, r.from...)
		} else {
			streams, err = b.XReadBlock(ctx, r.Count, r.from...)
		}
		return err
	})
	return streams, err
}

func xread(c *Call, grouped bool) error {
	r := streamRead{grouped: grouped}
	if r.options(c); c.err != nil {
		return c.err
	}
	if r.sources(c); c.err != nil {
		return cmp.Or(r.firstFault(c), c.err)
	}
	streams, err := r.run(c)
	switch {
	case errors.Is(err, errs.ErrNoGroup):
		return cmp.Or(r.firstFault(c), r.noGroup(r.from[0].Key))
	case len(streams) == 0:
		return c.replyNullArray(cmp.Or(err, errs.ErrNotFound))
	case c.Reply.RESP3:
		c.Reply.Map(len(streams))
	default:
		c.Reply.Array(len(streams))
	}
	for _, s := range streams {
		if !c.Reply.RESP3 {
			c.Reply.Array(2)
		}
		c.Reply.Bulk(s.Key)
		c.writeStreamEntries(s.Entries)
	}
	return nil
}
