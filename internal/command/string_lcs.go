package command

import (
	"errors"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

const errLCSType Error = "ERR The specified keys must contain string values"

func lcs(c *Call) error {
	key1, key2 := c.next(), c.next()
	var length, indexes, withMatchLen bool
	var minMatchLen int64
	for c.more() {
		switch {
		case c.option("len", 0):
			length = true
		case c.option("idx", 0):
			indexes = true
		case c.option("withmatchlen", 0):
			withMatchLen = true
		case c.option("minmatchlen", 1):
			minMatchLen = c.int(c.next())
		default:
			c.fail(ErrSyntax)
		}
	}
	if length && indexes {
		c.fail(Error("ERR If you want both the length and indexes, please just use IDX."))
	}
	if c.err != nil {
		for _, key := range c.Args[1:3] { // Redis looks at the keys before the options
			if _, err := c.DB.StrLen(key); errors.Is(err, errs.ErrWrongType) {
				return errLCSType
			}
		}
		return c.err
	}
	result, err := c.DB.LCS(key1, key2, minMatchLen)
	switch {
	case indexes:
		writeLCSMatches(&c.Reply, result, withMatchLen)
	case length:
		c.Reply.Int(int64(len(result.Sequence)))
	default:
		c.Reply.Bulk(result.Sequence)
	}
	err = reword(err, errs.ErrTooLarge, "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	return reword(err, errs.ErrWrongType, errLCSType)
}

func writeLCSMatches(r *Reply, result types.LCSResult, withLen bool) {
	r.Map(2)
	r.Bulk("matches")
	r.Array(len(result.Matches))
	for _, m := range result.Matches {
		if withLen {
			r.Array(3)
		} else {
			r.Array(2)
		}
		for _, start := range [...]int64{m.Start1, m.Start2} {
			r.Array(2)
			r.Int(start)
			r.Int(start + m.Len - 1)
		}
		if withLen {
			r.Int(m.Len)
		}
	}
	r.Bulk("len")
	r.Int(int64(len(result.Sequence)))
}
