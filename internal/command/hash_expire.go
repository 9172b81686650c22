package command

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/seawall/seawall/types"
)

// maxFieldDeadline is the latest deadline that Redis lets a field have.
const maxFieldDeadline = 1<<46 - 1

func (f timeForm) expireFields(c *Call) error {
	c.from(2)
	n, base := c.int(c.next()), c.origin(f)
	if n < 0 {
		c.fail(Error("ERR invalid expire time, must be >= 0"))
	} else if n > (maxFieldDeadline-base)/f.unit {
		c.fail(Errorf("ERR invalid expire time in '%s' command", c.command.Name))
	}
	condition, fields := c.expiryOptions()
	if c.err != nil {
		return c.hashFailure()
	}
	// A short TTL must count from the command's own reading of the clock, or it might be over on arrival.
	millis := n * f.unit
	if f.relative && millis <= maxMillis {
		return c.replyStatuses(c.DB.HExpireWithArgs(c.Args[1], time.Duration(millis)*time.Millisecond, condition, fields...))
	}
	return c.replyStatuses(c.DB.HExpireAtWithArgs(c.Args[1], time.UnixMilli(base+millis), condition, fields...))
}

var fieldConditions = map[string]types.ExpireCondition{"nx": types.NX, "xx": types.XX, "gt": types.GT, "lt": types.LT}

// expiryOptions reads a condition and the fields in either order, as Redis 8 does.
func (c *Call) expiryOptions() (condition types.ExpireCondition, fields []string) {
	for c.more() {
		arg := c.next()
		switch named := fieldConditions[strings.ToLower(arg)]; {
		case named != 0:
			condition |= named
		case !is(arg, "fields"):
			c.fail(Errorf("ERR unknown argument: %s", strings.TrimRight(CString(arg), "\r\n")))
		case fields != nil:
			c.fail(Error("ERR FIELDS keyword specified multiple times"))
		case len(c.rest) < 2:
			c.fail(Error("ERR FIELDS requires at least numfields and one field argument"))
		default:
			n := c.intOr(c.next(), 1, math.MaxInt32, "ERR Parameter `numFields` should be greater than 0")
			if n > int64(len(c.rest)) {
				c.fail(Error("ERR wrong number of arguments"))
			} else if c.err == nil {
				fields, c.rest = c.rest[:n], c.rest[n:]
			}
		}
	}
	if fields == nil {
		c.fail(Error("ERR missing FIELDS argument"))
	}
	if condition&(condition-1) != 0 {
		c.fail(Error("ERR Multiple condition flags specified"))
	}
	return condition, fields
}

func (f timeForm) fieldExpiry(c *Call) error {
	fields := c.namedFields()
	if c.err != nil {
		return c.hashFailure()
	}
	base := c.origin(f)
	times, err := c.DB.HExpireTime(c.Args[1], fields...)
	c.Reply.Array(len(times))
	for _, at := range times {
		switch {
		case !at.OK:
			c.Reply.Int(int64(types.FieldMissing))
		case at.Value.IsZero():
			c.Reply.Int(int64(types.FieldNoTTL))
		default:
			c.Reply.Int((at.Value.UnixMilli()-base-1)/f.unit + 1) // rounded up
		}
	}
	return err
}

func hpersist(c *Call) error {
	fields := c.namedFields()
	if c.err != nil {
		return c.hashFailure()
	}
	return c.replyStatuses(c.DB.HPersist(c.Args[1], fields...))
}

// namedFields reads what follows the key: FIELDS, their number and their names.
func (c *Call) namedFields() []string {
	if c.from(2); !c.option("fields", 0) {
		c.fail(Error("ERR Mandatory argument FIELDS is missing or not at the right position"))
	}
	if c.intOr(c.next(), 1, math.MaxInt64, "ERR Number of fields must be a positive integer") != int64(len(c.rest)) {
		c.fail(Error("ERR The `numfields` parameter must match the number of arguments"))
	}
	return c.rest
}

// hashFailure returns c.err, unless the key has the wrong type, which Redis checks before the arguments.
func (c *Call) hashFailure() error {
	_, err := c.DB.HLen(c.Args[1])
	return cmp.Or(err, c.err)
}

func (c *Call) replyStatuses(statuses []types.FieldStatus, err error) error {
	return replyInts(c, statuses, err)
}
