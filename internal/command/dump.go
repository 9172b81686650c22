package command

import (
	"math"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

var dumpCommands = []Command{
	{Name: "dump", Arity: 2, Flags: ReadOnly, Keys: oneKey, Run: func(c *Call) error {
		return c.replyBulk(c.DB.Dump(c.Args[1]))
	}},
	{Name: "restore", Arity: -4, Flags: Write | DenyOOM, Keys: oneKey, Run: restore},
}

var dumpMessages = []message{
	{errs.ErrChecksum, "ERR DUMP payload version or checksum are wrong"},
	{errs.ErrPayload, "ERR Bad data format"},
}

const errBusyKey Error = "BUSYKEY Target key name already exists."

func restore(c *Call) error {
	key, ttl, payload := c.next(), c.next(), c.next()
	replace, origin := c.restoreOptions()
	if c.err != nil {
		return c.err
	}
	args, millis := types.RestoreArgs{Replace: replace}, c.int(ttl)
	if millis < 0 {
		c.fail(Error("ERR Invalid TTL value, must be >= 0"))
	} else if millis > 0 {
		args.ExpireAt = time.UnixMilli(origin + min(millis, math.MaxInt64-1-origin))
	}
	if c.err != nil {
		if n, _ := c.DB.Exists(key); n > 0 && !replace { // Redis looks at the key before the TTL
			return errBusyKey
		}
		return c.err
	}
	restored, err := c.DB.Restore(key, payload, args)
	if err == nil && !restored {
		return errBusyKey
	}
	return c.replyOK(err)
}

// restoreOptions also returns the time from which the TTL counts. IDLETIME and FREQ are only checked.
func (c *Call) restoreOptions() (replace bool, origin int64) {
	var idle, frequency bool
	for origin = c.now(); c.more(); {
		switch {
		case c.option("replace", 0):
			replace = true
		case c.option("absttl", 0):
			origin = 0
		case !frequency && c.option("idletime", 1):
			if idle = true; c.int(c.next()) < 0 {
				c.fail(Error("ERR Invalid IDLETIME value, must be >= 0"))
			}
		case !idle && c.option("freq", 1):
			if frequency = true; uint64(c.int(c.next())) > math.MaxUint8 {
				c.fail(Error("ERR Invalid FREQ value, must be >= 0 and <= 255"))
			}
		default:
			c.fail(ErrSyntax)
		}
	}
	return replace, origin
}
