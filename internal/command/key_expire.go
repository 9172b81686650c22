package command

import (
	"math"
	"time"

	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

// A timeForm is a way to write when something expires.
type timeForm struct {
	unit     int64 // in milliseconds
	relative bool  // to now, and not to 1970
}

var (
	inSeconds = timeForm{1000, true}
	inMillis  = timeForm{1, true}
	atSeconds = timeForm{1000, false}
	atMillis  = timeForm{1, false}
)

func (c *Call) origin(form timeForm) int64 {
	if form.relative {
		return c.now()
	}
	return 0
}

// expiry reads a number, of at least least, as the time that it stands for.
func (c *Call) expiry(arg string, form timeForm, least int64) time.Time {
	n := c.int(arg)
	millis, err := num.AddInt(n*form.unit, c.origin(form))
	if err != nil || n < least || n > math.MaxInt64/form.unit || n < math.MinInt64/form.unit {
		c.fail(Errorf("ERR invalid expire time in '%s' command", c.command.Name))
	}
	// The typed API takes the zero time for none, and the last millisecond for never.
	return time.UnixMilli(min(max(millis, 0), math.MaxInt64-1))
}

func expireKey(form timeForm) func(*Call) error {
	return func(c *Call) error {
		c.from(3)
		condition := c.expireCondition()
		at := c.expiry(c.Args[2], form, math.MinInt64)
		if c.err != nil {
			return c.err
		}
		return c.replyBool(c.DB.ExpireAt(c.Args[1], at, condition))
	}
}

func (c *Call) expireCondition() (all types.ExpireCondition) {
	for c.more() {
		switch {
		case c.option("nx", 0):
			all |= types.NX
		case c.option("xx", 0):
			all |= types.XX
		case c.option("gt", 0):
			all |= types.GT
		case c.option("lt", 0):
			all |= types.LT
		default:
			c.fail(Errorf("ERR Unsupported option %s", CString(c.next())))
		}
	}
	if all&types.NX != 0 && all != types.NX {
		c.fail(Error("ERR NX and XX, GT or LT options at the same time are not compatible"))
	} else if all&types.GT != 0 && all&types.LT != 0 {
		c.fail(Error("ERR GT and LT options at the same time are not compatible"))
	}
	return all
}

func keyExpiry(form timeForm) func(*Call) error {
	return func(c *Call) error {
		origin := c.origin(form) // read first, so that it is before the deadline of a key that is found
		at, err := c.DB.ExpireTime(c.Args[1])
		switch {
		case missing(err):
			return c.replyInt(-2, nil)
		case at.IsZero():
			return c.replyInt(-1, err)
		}
		return c.replyInt((at.UnixMilli()-origin+form.unit/2)/form.unit, nil)
	}
}
