package command

import (
	"time"

	"github.com/seawall/seawall/types"
)

// A lifetimeOption is the choice among EX, PX, EXAT, PXAT and a command's own flag. It may be repeated, but not changed.
type lifetimeOption struct {
	flag bool
	form timeForm // zero without a time
	time string   // Redis reads it after the other options
}

func (o *lifetimeOption) read(c *Call, flag string) {
	next := lifetimeOption{}
	switch {
	case c.option("ex", 1):
		next.form = inSeconds
	case c.option("px", 1):
		next.form = inMillis
	case c.option("exat", 1):
		next.form = atSeconds
	case c.option("pxat", 1):
		next.form = atMillis
	default:
		next.flag = c.option(flag, 0)
	}
	if o.time = ""; next == (lifetimeOption{}) || *o != (lifetimeOption{}) && *o != next {
		c.fail(ErrSyntax)
	}
	if *o = next; !o.flag {
		o.time = c.next()
	}
}

// expiry returns the option's time, or the zero time if it has none.
func (o *lifetimeOption) expiry(c *Call) time.Time {
	if o.form == (timeForm{}) {
		return time.Time{}
	}
	return c.expiry(o.time, o.form, 1)
}

func setString(c *Call) error {
	if len(c.Args) == 3 {
		return c.replyOK(c.DB.Set(c.Args[1], c.Args[2], 0))
	}
	var args types.SetArgs
	var lifetime lifetimeOption
	for c.from(3); c.more(); {
		switch {
		case !args.XX && c.option("nx", 0):
			args.NX = true
		case !args.NX && c.option("xx", 0):
			args.XX = true
		case c.option("get", 0):
			args.Get = true
		default:
			lifetime.read(c, "keepttl")
		}
	}
	args.KeepTTL, args.ExpireAt = lifetime.flag, lifetime.expiry(c)
	return storeString(c, c.Args[2], args)
}

func setEx(form timeForm) func(*Call) error {
	return func(c *Call) error {
		return storeString(c, c.Args[3], types.SetArgs{ExpireAt: c.expiry(c.Args[2], form, 1)})
	}
}

// storeString ends a command of the SET family, unless an argument was bad.
func storeString(c *Call, value string, args types.SetArgs) error {
	if c.err != nil {
		return c.err
	}
	result, err := c.DB.SetArgs(c.Args[1], value, args)
	if result.Stored && !args.Get {
		c.Reply.OK()
	} else {
		c.writeMaybe(result.Old)
	}
	return err
}

func getEx(c *Call) error {
	key := c.next()
	var lifetime lifetimeOption
	for c.more() {
		lifetime.read(c, "persist")
	}
	if c.err != nil {
		return c.err
	}
	args := types.GetExArgs{Persist: lifetime.flag, ExpireAt: lifetime.expiry(c)}
	if c.err == nil {
		return c.replyBulk(c.DB.GetEx(key, args))
	}
	if _, err := c.DB.Get(key); err != nil { // Redis looks at the key before the time
		return c.replyNull(err)
	}
	return c.err
}

func mSet(c *Call) error {
	_, err := setPairs(c, false)
	return c.replyOK(err)
}

func mSetNX(c *Call) error { return c.replyBool(setPairs(c, true)) }

func setPairs(c *Call, nx bool) (bool, error) {
	if len(c.rest)%2 != 0 {
		return false, errArity(c.command.Name)
	}
	return c.DB.MSetPairs(nx, c.rest...)
}
