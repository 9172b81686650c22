package types

import (
	"fmt"
	"math"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/zset"
)

// ZAggregate says how the scores of a member that is in several sets make one.
type ZAggregate uint8

// The ways to aggregate scores.
const (
	AggregateSum ZAggregate = iota // infinities of opposite signs make 0
	AggregateMin
	AggregateMax
)

// ZStore names the inputs of a union or an intersection. No keys, a NaN weight or a wrong number of weights is
// ErrInvalid.
type ZStore struct {
	// Keys hold sorted sets, or plain sets, whose members have the score 1. A missing key is an empty set.
	Keys []string
	// Weights, if there are any, multiply the scores of each key. Infinity times 0 is 0.
	Weights   []float64
	Aggregate ZAggregate
}

type zsetOperation func([]zset.Input, zset.Aggregate) []Z

// inputs is called inside atomically.
func (s ZStore) inputs(c Commands) ([]zset.Input, zset.Aggregate, error) {
	aggregates := [...]zset.Aggregate{AggregateSum: zset.Sum, AggregateMin: zset.Min, AggregateMax: zset.Max}
	switch {
	case len(s.Keys) == 0:
		return nil, nil, errNoKeys
	case len(s.Weights) != 0 && len(s.Weights) != len(s.Keys):
		return nil, nil, fmt.Errorf("%w: %d weights for %d keys", errs.ErrInvalid, len(s.Weights), len(s.Keys))
	case slices.ContainsFunc(s.Weights, math.IsNaN):
		return nil, nil, errZSetNaN
	case int(s.Aggregate) >= len(aggregates):
		return nil, nil, fmt.Errorf("%w: unknown Aggregate %d", errs.ErrInvalid, s.Aggregate)
	}
	inputs := make([]zset.Input, len(s.Keys))
	for i, key := range s.Keys {
		in, kind, err := c.heldCollection(key)
		if err != nil {
			return nil, nil, err
		} else if kind != cell.None && kind != cell.Set && kind != cell.SortedSet {
			return nil, nil, errs.ErrWrongType
		}
		if inputs[i] = (zset.Input{Cell: in, Plain: kind == cell.Set, Weight: 1}); len(s.Weights) > 0 {
			inputs[i].Weight = s.Weights[i]
		}
	}
	return inputs, aggregates[s.Aggregate], nil
}

func (c Commands) zsetCombine(s ZStore, operation zsetOperation) (pairs []Z, err error) {
	err = c.atomically(s.Keys, func(c Commands) error {
		inputs, aggregate, err := s.inputs(c)
		if err != nil {
			return err
		}
		for i := range inputs {
			zset.Of(&inputs[i].Cell).Lend()
		}
		pairs = operation(inputs, aggregate)
		return nil
	})
	return pairs, err
}

// zsetCombineStore is told whether the operation's result is a part of the first input.
func (c Commands) zsetCombineStore(dst string, s ZStore, operation zsetOperation, part bool, reason string) (int64, error) {
	return c.zsetStore(dst, s.Keys, reason, func(c Commands) (_ []Z, whole cell.Cell, err error) {
		inputs, aggregate, err := s.inputs(c)
		if err != nil {
			return nil, whole, err
		}
		if part {
			whole = inputs[0].Cell
		}
		return operation(inputs, aggregate), whole, nil
	})
}

// ZUnion returns the members that are in any of the inputs, in the order of their aggregated scores.
func (c Commands) ZUnion(inputs ZStore) ([]string, error) {
	return zsetMembers(c.ZUnionWithScores(inputs))
}

// ZUnionWithScores is [Commands.ZUnion] with each member's score.
func (c Commands) ZUnionWithScores(inputs ZStore) ([]Z, error) {
	return c.zsetCombine(inputs, zset.Union[Z])
}

// ZUnionStore replaces dst, whatever its type and TTL, with the union, and returns the number of members. If that is 0,
// dst is deleted. dst may be one of the inputs.
func (c Commands) ZUnionStore(dst string, inputs ZStore) (int64, error) {
	return c.zsetCombineStore(dst, inputs, zset.Union[Z], false, "zunionstore")
}

// ZInter returns the members that are in all of the inputs, in the order of their aggregated scores.
func (c Commands) ZInter(inputs ZStore) ([]string, error) {
	return zsetMembers(c.ZInterWithScores(inputs))
}

// ZInterWithScores is [Commands.ZInter] with each member's score.
func (c Commands) ZInterWithScores(inputs ZStore) ([]Z, error) {
	return c.zsetCombine(inputs, zset.Inter[Z])
}

// ZInterStore is [Commands.ZUnionStore] for the intersection.
func (c Commands) ZInterStore(dst string, inputs ZStore) (int64, error) {
	return c.zsetCombineStore(dst, inputs, zset.Inter[Z], false, "zinterstore")
}

// ZInterCard returns the size of the intersection, and stops counting at limit unless that is 0. The keys are as in
// [ZStore]. A negative limit is ErrInvalid.
func (c Commands) ZInterCard(limit int64, keys ...string) (count int64, err error) {
	if err := notNegative("limit", limit); err != nil {
		return 0, err
	}
	err = c.atomically(keys, func(c Commands) error {
		inputs, aggregate, err := ZStore{Keys: keys}.inputs(c)
		if err != nil {
			return err
		}
		zset.Common(inputs, aggregate, func(string, float64) bool {
			count++
			return count != limit
		})
		return nil
	})
	return count, err
}

// ZDiff returns the members of the first key that are in none of the others, in order. The keys are as in [ZStore].
func (c Commands) ZDiff(keys ...string) ([]string, error) {
	return zsetMembers(c.ZDiffWithScores(keys...))
}

// ZDiffWithScores is [Commands.ZDiff] with each member's score.
func (c Commands) ZDiffWithScores(keys ...string) ([]Z, error) {
	return c.zsetCombine(ZStore{Keys: keys}, zset.Diff[Z])
}

// ZDiffStore is [Commands.ZUnionStore] for the difference.
func (c Commands) ZDiffStore(dst string, keys ...string) (int64, error) {
	return c.zsetCombineStore(dst, ZStore{Keys: keys}, zset.Diff[Z], true, "zdiffstore")
}
