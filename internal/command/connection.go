package command

import (
	"context"
	"math"
	"strconv"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// connectionCommands name no key and need no more than a Call, so scripts have them too.
var connectionCommands = []Command{
	{Name: "ping", Arity: -1, Flags: Fast, Run: ping},
	{Name: "echo", Arity: 2, Flags: Fast, Run: func(c *Call) error { return c.replyBulk(c.Args[1], nil) }},
	{Name: "time", Arity: 1, Flags: Fast, Run: tellTime},
	{Name: "select", Arity: 2, Flags: Fast | WholeKeyspace, Run: selectDB},
	{Name: "wait", Arity: 3, Flags: Sleeps, Run: waitForReplicas},
}

func ping(c *Call) error {
	switch len(c.Args) {
	case 1:
		c.Reply.Simple("PONG")
	case 2:
		c.Reply.Bulk(c.Args[1])
	default:
		return errArity("ping")
	}
	return nil
}

// tellTime stays within the millisecond that TTLs go by, which stands still in a transaction or a script.
func tellTime(c *Call) error {
	first := 1000 * c.now()
	micros := min(max(keyspace.Handle(c.DB).Store().Clock().Now().UnixMicro(), first), first+999)
	return c.replyStrings([]string{strconv.FormatInt(micros/1e6, 10), strconv.FormatInt(micros%1e6, 10)}, nil)
}

// database reads the number of a database that exists.
func (c *Call) database(arg string) int {
	n := c.int(arg)
	if n != int64(int32(n)) {
		c.fail(Errorf("ERR value is out of range, value must between %d and %d", math.MinInt32, math.MaxInt32))
	} else if n < 0 || n >= keyspace.Databases {
		c.fail(errNoDatabase)
	}
	return int(n)
}

func selectDB(c *Call) error {
	n := c.database(c.Args[1])
	if c.err != nil {
		return c.err
	}
	db, err := c.DB.Select(n)
	if err != nil {
		return err
	}
	if c.DB = db; c.Waiter != nil {
		c.Waiter.Blocking = types.Blocking(db)
	}
	return c.replyOK(nil)
}

// waitForReplicas does what a Redis without replicas does.
func waitForReplicas(c *Call) error {
	replicas, timeout := c.int(c.next()), c.timeoutMillis(c.next())
	if c.err != nil || replicas <= 0 {
		return c.replyInt(0, c.err)
	}
	err := c.block(timeout, func() error { return errs.ErrNotFound }, func(ctx context.Context, _ types.Blocking) error {
		<-ctx.Done()
		return ctx.Err()
	})
	if !missing(err) {
		return err
	}
	return c.replyInt(0, nil)
}
