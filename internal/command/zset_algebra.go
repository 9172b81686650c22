package command

import (
	"cmp"
	"math"

	"github.com/seawall/seawall/types"
)

// zoptions says which options a command on several sorted sets takes.
type zoptions struct{ weights, withScores, limit bool }

type zinputs struct {
	types.ZStore
	withScores bool
	limit      int64
}

// read reads the number of keys, which is argument at, and all that follows.
func (o zoptions) read(c *Call, at int) (in zinputs, err error) {
	c.from(at)
	n := c.int(c.next())
	if n < 1 {
		c.fail(Errorf("ERR at least 1 input key is needed for '%s' command", c.command.Name))
	} else if n > int64(len(c.rest)) {
		c.fail(ErrSyntax)
	}
	if c.err != nil {
		return in, c.err
	}
	in.Keys, c.rest = c.rest[:n], c.rest[n:]
	for c.more() {
		switch {
		case o.weights && c.option("weights", len(in.Keys)):
			in.Weights = make([]float64, len(in.Keys))
			for i := range in.Weights {
				in.Weights[i] = c.floatOr(c.next(), "ERR weight value is not a float")
			}
		case o.weights && c.option("aggregate", 1):
			in.Aggregate = zaggregate(c)
		case o.withScores && c.option("withscores", 0):
			in.withScores = true
		case o.limit && c.option("limit", 1):
			in.limit = c.intOr(c.next(), 0, math.MaxInt64, "ERR LIMIT can't be negative")
		default:
			c.fail(ErrSyntax)
		}
	}
	if c.err != nil {
		_, err = c.DB.ZInterCard(1, in.Keys...) // Redis checks the keys' types before the options
	}
	return in, cmp.Or(err, c.err)
}

func zaggregate(c *Call) types.ZAggregate {
	switch {
	case c.option("min", 0):
		return types.AggregateMin
	case c.option("max", 0):
		return types.AggregateMax
	case !c.option("sum", 0):
		c.fail(ErrSyntax)
	}
	return types.AggregateSum
}

func zcombine(combine func(types.Commands, types.ZStore) ([]types.Z, error)) func(*Call) error {
	return func(c *Call) error {
		in, err := zoptions{weights: true, withScores: true}.read(c, 1)
		if err != nil {
			return err
		}
		found, err := combine(c.DB, in.ZStore)
		c.writeZs(found, in.withScores)
		return err
	}
}

func zcombineStore(store func(types.Commands, string, types.ZStore) (int64, error)) func(*Call) error {
	return func(c *Call) error {
		in, err := zoptions{weights: true}.read(c, 2)
		if err != nil {
			return err
		}
		return c.replyInt(store(c.DB, c.Args[1], in.ZStore))
	}
}

func zdiff(c *Call) error {
	in, err := zoptions{withScores: true}.read(c, 1)
	if err != nil {
		return err
	}
	found, err := c.DB.ZDiffWithScores(in.Keys...)
	c.writeZs(found, in.withScores)
	return err
}

func zdiffstore(c *Call) error {
	in, err := zoptions{}.read(c, 2)
	if err != nil {
		return err
	}
	return c.replyInt(c.DB.ZDiffStore(c.Args[1], in.Keys...))
}

func zintercard(c *Call) error {
	in, err := zoptions{limit: true}.read(c, 1)
	if err != nil {
		return err
	}
	return c.replyInt(c.DB.ZInterCard(in.limit, in.Keys...))
}
