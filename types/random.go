package types

import (
	"cmp"
	"slices"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// dice returns nil unless a test has given the cache a seed.
func (c Commands) dice() *dict.Dice { return keyspace.Handle(c).Dice() }

// sample is dict.Sample, or roll if there is a seed.
func sample[T comparable](c Commands, size int, count int64, all func() []T, random func() T, compare func(a, b T) int) ([]T, error) {
	if c.dice() == nil {
		return dict.Sample(size, count, all, random)
	}
	return roll(c, all(), count, compare)
}

// roll draws with the cache's dice.
func roll[T comparable](c Commands, elements []T, count int64, compare func(a, b T) int) ([]T, error) {
	slices.SortFunc(elements, compare)
	return dict.Roll(c.dice(), elements, count)
}

// onlyPick returns the element in a sample of one, or ErrNotFound if that is empty.
func onlyPick[T any](picks []T, err error) (pick T, _ error) {
	if len(picks) == 0 {
		return pick, cmp.Or(err, errs.ErrNotFound)
	}
	return picks[0], err
}
