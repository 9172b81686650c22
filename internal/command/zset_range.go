package command

import (
	"errors"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/types"
)

// A zrangeForm is what the name of a command of the ZRANGE family settles.
type zrangeForm struct {
	open  bool // options settle the three below
	store bool

	byScore, byLex, reverse bool
}

func (f zrangeForm) run(c *Call) error {
	dst := ""
	if f.store {
		dst = c.next()
	}
	key, low, high := c.next(), c.next(), c.next()
	offset, count, withScores := int64(0), int64(-1), false
	for c.more() {
		switch byRank := !f.byScore && !f.byLex; {
		case !f.store && c.option("withscores", 0):
			withScores = true
		case c.option("limit", 2):
			offset, count = c.int(c.next()), c.int(c.next())
		case f.open && !f.reverse && c.option("rev", 0):
			f.reverse = true
		case f.open && byRank && c.option("byscore", 0):
			f.byScore = true
		case f.open && byRank && c.option("bylex", 0):
			f.byLex = true
		default:
			c.fail(ErrSyntax)
		}
	}
	if withScores && f.byLex {
		c.fail(Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	}
	span := f.span(c, low, high, offset, count)
	if c.err != nil {
		return c.err
	}
	if f.store {
		return c.replyInt(c.DB.ZRangeStore(dst, key, span))
	}
	found, err := c.DB.ZRangeWithScores(key, span)
	c.writeZs(found, withScores)
	return err
}

func (f zrangeForm) span(c *Call, low, high string, offset, count int64) (span types.ZSpan) {
	if f.reverse && (f.byScore || f.byLex) {
		low, high = high, low
	}
	switch {
	case f.byScore:
		span = types.ByScore(c.scoreBounds(low, high)).Limit(offset, count)
	case f.byLex:
		span = types.ByLex(c.lexBounds(low, high)).Limit(offset, count)
	case count != -1:
		c.fail(Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
	default:
		span = types.ByRank(c.rankBounds(low, high))
	}
	if f.reverse {
		return span.Rev()
	}
	return span
}

// zbetween makes a command whose arguments are a key and two bounds.
func zbetween[B any](bounds func(c *Call, low, high string) (B, B), do func(types.Commands, string, B, B) (int64, error)) func(*Call) error {
	return func(c *Call) error {
		low, high := bounds(c, c.Args[2], c.Args[3])
		if c.err != nil {
			return c.err
		}
		return c.replyInt(do(c.DB, c.Args[1], low, high))
	}
}

func (c *Call) rankBounds(low, high string) (_, _ int64) { return c.int(low), c.int(high) }

func (c *Call) scoreBounds(low, high string) (_, _ types.ZBound[float64]) {
	bound := func(arg string) types.ZBound[float64] {
		arg, excluded := strings.CutPrefix(arg, "(")
		score, ok := zparseBound(arg)
		if !ok {
			c.fail(Error("ERR min or max is not a float"))
		}
		if excluded {
			return types.Excluding(score)
		}
		return types.Including(score)
	}
	return bound(low), bound(high)
}

// zparseBound is more lenient than a score's reader, as Redis is: it takes leading spaces, nothing for 0, and numbers
// that round to infinity or to zero.
func zparseBound(arg string) (float64, bool) {
	if arg = CString(arg); arg == "" {
		return 0, true
	}
	arg = strings.TrimLeft(arg, " \t\n\v\f\r")
	if score, err := num.ParseDouble(arg); err == nil {
		return score, true
	}
	score, err := strconv.ParseFloat(arg, 64)
	return score, (errors.Is(err, strconv.ErrRange) || err == nil && score == 0) && !strings.Contains(arg, "_")
}

func (c *Call) lexBounds(low, high string) (from, to types.ZBound[string]) {
	bound := func(arg string) (open types.ZBound[string]) {
		switch {
		case strings.HasPrefix(arg, "["):
			return types.Including(arg[1:])
		case strings.HasPrefix(arg, "("):
			return types.Excluding(arg[1:])
		case CString(arg) != "-" && CString(arg) != "+":
			c.fail(Error("ERR min or max not valid string range item"))
		}
		return open
	}
	if from, to = bound(low), bound(high); CString(low) == "+" || CString(high) == "-" {
		to = types.Excluding("") // no member is below it
	}
	return from, to
}
