package command

import (
	"cmp"
	"errors"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

const errXGroupNoKey Error = "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to " +
	"use the MKSTREAM option to create an empty stream automatically."

// subcommandFault words the error of a subcommand whose key or group is missing. noKey is the message for the key.
func (c *Call) subcommandFault(err error, noKey Error) error {
	key := c.Args[2]
	if errors.Is(err, errs.ErrNoGroup) && c.findStream(key) == nil {
		return Errorf("NOGROUP No such consumer group '%s' for key name '%s'", CString(c.Args[3]), CString(key))
	}
	return reword(err, errs.ErrNotFound, noKey)
}

// xgroupOptions reads what follows the ID in CREATE and SETID.
func xgroupOptions(c *Call, create bool) (start types.XGroupStart, mkStream bool) {
	for c.from(5); c.more(); {
		switch {
		case create && c.option("mkstream", 0):
			mkStream = true
		case c.option("entriesread", 1):
			n := c.int(c.next())
			if start.EntriesRead = (types.Maybe[int64]{Value: n, OK: n != -1}); n < -1 {
				c.fail(Error("ERR value for ENTRIESREAD must be positive or -1"))
			}
		default:
			c.fail(ErrSubcommand(c.Args))
		}
	}
	return start, mkStream
}

func xgroupCreate(c *Call) error {
	const maxArgs = 8
	key, group := c.Args[2], c.Args[3]
	start, mkStream := xgroupOptions(c, true)
	if c.err != nil {
		return c.err
	}
	if len(c.Args) > maxArgs {
		c.fail(ErrSubcommand(c.Args))
	}
	if start.New = CString(c.Args[4]) == "$"; !start.New {
		start.After = c.streamID(c.Args[4])
	}
	var err error
	switch {
	case c.err != nil:
		if err = c.findStream(key); err == nil || mkStream && missing(err) {
			return c.err
		}
	case mkStream:
		err = c.DB.XGroupCreateMkStream(key, group, start)
	default:
		err = c.DB.XGroupCreate(key, group, start)
	}
	return c.replyOK(c.subcommandFault(err, errXGroupNoKey))
}

func xgroupSetID(c *Call) error {
	const maxArgs = 7
	key, group := c.Args[2], c.Args[3]
	start, _ := xgroupOptions(c, false)
	if c.err != nil {
		return c.err
	}
	if len(c.Args) > maxArgs {
		c.fail(ErrSubcommand(c.Args))
	}
	if start.New = CString(c.Args[4]) == "$"; !start.New {
		start.After = c.streamPlace(c.Args[4], 0)
	}
	if c.err != nil {
		return cmp.Or(c.subcommandFault(c.findGroup(key, group), errXGroupNoKey), c.err)
	}
	return c.replyOK(c.subcommandFault(c.DB.XGroupSetID(key, group, start), errXGroupNoKey))
}

func xgroupDestroy(c *Call) error {
	return c.subcommandFault(c.replyBool(c.DB.XGroupDestroy(c.Args[2], c.Args[3])), errXGroupNoKey)
}

func xgroupCreateConsumer(c *Call) error {
	return c.subcommandFault(c.replyBool(c.DB.XGroupCreateConsumer(c.Args[2], c.Args[3], c.Args[4])), errXGroupNoKey)
}

func xgroupDelConsumer(c *Call) error {
	return c.subcommandFault(c.replyInt(c.DB.XGroupDelConsumer(c.Args[2], c.Args[3], c.Args[4])), errXGroupNoKey)
}
