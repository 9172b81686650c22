package command

import (
	"context"
	"time"

	"github.com/seawall/seawall/types"
)

func zpop(pop func(types.Commands, string, int64) ([]types.Z, error)) func(*Call) error {
	return func(c *Call) error {
		count := int64(1)
		if len(c.Args) == 3 {
			count = c.count(c.Args[2])
		} else if len(c.Args) > 3 {
			c.fail(ErrSyntax)
		}
		if c.err != nil {
			return c.err
		}
		popped, err := pop(c.DB, c.Args[1], count)
		if len(c.Args) == 3 || len(popped) == 0 {
			c.writeZs(popped, true)
		} else {
			c.Reply.Array(2)
			c.writeZ(popped[0])
		}
		return err
	}
}

// A zpopRequest is a pop from the first of several keys.
type zpopRequest struct {
	keys  []string
	end   types.ZEnd
	count int64
}

func (r zpopRequest) wait(c *Call, timeout time.Duration) (key string, popped []types.Z, err error) {
	if c.err != nil {
		return "", nil, c.err
	}
	err = c.block(timeout, func() (err error) {
		key, popped, err = c.DB.ZMPop(r.end, r.count, r.keys...)
		return err
	}, func(ctx context.Context, b types.Blocking) (err error) {
		key, popped, err = b.BZMPop(ctx, r.end, r.count, r.keys...)
		return err
	})
	return key, popped, err
}

func bzpop(end types.ZEnd) func(*Call) error {
	return func(c *Call) error {
		last := len(c.Args) - 1
		key, popped, err := zpopRequest{c.Args[1:last], end, 1}.wait(c, c.timeout(c.Args[last]))
		if err != nil {
			return c.replyNullArray(err)
		}
		c.Reply.Array(3)
		c.Reply.Bulk(key)
		c.writeZ(popped[0])
		return nil
	}
}

func zmpop(c *Call) error {
	r := zmpopRequest(c, 1)
	if c.err != nil {
		return c.err
	}
	return c.replyZMPop(c.DB.ZMPop(r.end, r.count, r.keys...))
}

func bzmpop(c *Call) error {
	r := zmpopRequest(c, 2)
	return c.replyZMPop(r.wait(c, c.timeout(c.Args[1])))
}

func zmpopRequest(c *Call, at int) zpopRequest {
	keys, highest, count := c.multiPop(at, "min", "max")
	return zpopRequest{keys, types.ZEnd(highest), count}
}

func (c *Call) replyZMPop(key string, popped []types.Z, err error) error {
	if err != nil {
		return c.replyNullArray(err)
	}
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	c.Reply.Array(len(popped))
	for _, z := range popped {
		c.Reply.Array(2)
		c.writeZ(z)
	}
	return nil
}
