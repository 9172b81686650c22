package command

import (
	"context"
	"math"

	"github.com/seawall/seawall/types"
)

func listPop(
	one func(types.Commands, string) (string, error),
	several func(types.Commands, string, int64) ([]string, error),
) func(*Call) error {
	return func(c *Call) error {
		switch {
		case len(c.Args) == 2:
			return c.replyBulk(one(c.DB, c.Args[1]))
		case len(c.Args) > 3:
			return errArity(c.command.Name)
		}
		count := c.count(c.Args[2])
		if c.err != nil {
			return c.err
		}
		elements, err := several(c.DB, c.Args[1], count)
		if err != nil {
			return c.replyNullArray(err)
		}
		return c.replyStrings(elements, nil)
	}
}

func (c *Call) listEnd(arg string) types.ListEnd {
	return types.ListEnd(c.either(arg, "left", "right"))
}

// A listTaking is a pop from the first of several keys, and its result.
type listTaking struct {
	keys  []string
	end   types.ListEnd
	count int64

	key      string
	elements []string
}

// multiPop reads the number of keys, which is argument at, the keys, one of two words for an end, and a count.
func (c *Call) multiPop(at int, first, second string) (keys []string, isSecond bool, count int64) {
	n := c.intOr(c.Args[at], 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if c.err != nil || n >= int64(len(c.Args)-at-1) {
		c.fail(ErrSyntax)
		return nil, false, 0
	}
	c.from(at + 1 + int(n))
	isSecond, count = c.either(c.next(), first, second), 1
	if c.option("count", 1) {
		count = c.intOr(c.next(), 1, math.MaxInt64, "ERR count should be greater than 0")
	}
	c.fail(c.end())
	return c.Args[at+1:][:n], isSecond, count
}

func (c *Call) listTaking(at int) listTaking {
	keys, right, count := c.multiPop(at, "left", "right")
	return listTaking{keys: keys, end: types.ListEnd(right), count: count}
}

func (t *listTaking) try(db types.Commands) (err error) {
	t.key, t.elements, err = db.LMPop(t.end, t.count, t.keys...)
	return err
}

func (t *listTaking) block(c *Call, timeoutArg string) error {
	timeout := c.timeout(timeoutArg)
	if c.err != nil {
		return c.err
	}
	return c.block(timeout, func() error { return t.try(c.DB) }, func(ctx context.Context, b types.Blocking) (err error) {
		t.key, t.elements, err = b.BLMPop(ctx, t.end, t.count, t.keys...)
		return err
	})
}

func (t *listTaking) reply(c *Call, err error) error {
	if err != nil {
		return c.replyNullArray(err)
	}
	c.Reply.Array(2)
	c.Reply.Bulk(t.key)
	return c.replyStrings(t.elements, nil)
}

func lmpop(c *Call) error {
	t := c.listTaking(1)
	if c.err != nil {
		return c.err
	}
	return t.reply(c, t.try(c.DB))
}

func blmpop(c *Call) error {
	t := c.listTaking(2)
	return t.reply(c, t.block(c, c.Args[1]))
}

func listBlockingPop(end types.ListEnd) func(*Call) error {
	return func(c *Call) error {
		last := len(c.Args) - 1
		t := listTaking{keys: c.Args[1:last], end: end, count: 1}
		if err := t.block(c, c.Args[last]); err != nil {
			return c.replyNullArray(err)
		}
		return c.replyStrings([]string{t.key, t.elements[0]}, nil)
	}
}

func lmove(c *Call) error {
	from, to := c.listEnd(c.Args[3]), c.listEnd(c.Args[4])
	if c.err != nil {
		return c.err
	}
	return c.replyBulk(c.DB.LMove(c.Args[1], c.Args[2], from, to))
}

func rpoplpush(c *Call) error {
	return c.replyBulk(c.DB.LMove(c.Args[1], c.Args[2], types.Right, types.Left))
}

func blmove(c *Call) error { return c.listBlockingMove(c.listEnd(c.Args[3]), c.listEnd(c.Args[4])) }

func brpoplpush(c *Call) error { return c.listBlockingMove(types.Right, types.Left) }

func (c *Call) listBlockingMove(from, to types.ListEnd) error {
	src, dst, timeout := c.Args[1], c.Args[2], c.timeout(c.Args[len(c.Args)-1])
	if c.err != nil {
		return c.err
	}
	var element string
	err := c.block(timeout, func() (err error) {
		element, err = c.DB.LMove(src, dst, from, to)
		return err
	}, func(ctx context.Context, b types.Blocking) (err error) {
		element, err = b.BLMove(ctx, src, dst, from, to)
		return err
	})
	if err != nil && c.Waiter != nil {
		return c.replyNullArray(err) // Redis's reply to every timeout
	}
	return c.replyBulk(element, err)
}
