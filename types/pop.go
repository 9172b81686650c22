package types

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// A popper takes from the list or sorted set at one key. It returns ErrNotFound if that is missing.
type popper[T any] func(c Commands, key string) (T, error)

func checkPop(count int64, keys []string) error {
	switch {
	case len(keys) == 0:
		return errNoKeys
	case count < 1:
		return fmt.Errorf("%w: count %d is less than 1", errs.ErrInvalid, count)
	}
	return nil
}

// inTurn pops from the first of keys that is not missing, and returns that key too. Several keys need a transaction.
func (pop popper[T]) inTurn(c Commands, keys []string) (key string, popped T, err error) {
	for _, key := range keys {
		if popped, err = pop(c, key); err == nil {
			return key, popped, nil
		} else if !errors.Is(err, errs.ErrNotFound) {
			break
		}
	}
	return "", popped, err
}

// popFirst is inTurn as one command.
func popFirst[T any](c Commands, count int64, keys []string, pop popper[T]) (key string, popped T, err error) {
	var none T
	if err := checkPop(count, keys); err != nil {
		return "", none, err
	}
	err = c.asOne(keys, func(c Commands) (err error) {
		key, popped, err = pop.inTurn(c, keys)
		return err
	})
	if err != nil {
		return "", none, err
	}
	return key, popped, nil
}

// awaitFirst is popFirst that waits while all the keys are missing.
func awaitFirst[T any](ctx context.Context, b Blocking, kind cell.Kind, count int64, keys []string, pop popper[T]) (string, T, error) {
	var none T
	if err := checkPop(count, keys); err != nil {
		return "", none, err
	}
	if keyspace.Handle(b).NobodyWaits(ctx, keys[0]) {
		if popped, err := pop(Commands(b), keys[0]); err == nil {
			return keys[0], popped, nil
		} else if !errors.Is(err, errs.ErrNotFound) { // after a failed sync the pop stands, so there is no second try
			return "", none, err
		}
	}
	var (
		key    string
		popped T
	)
	own := slices.Clone(keys) // or the caller's would go to the heap on the quick path too
	err := b.await(ctx, kind, own, nil, func(c Commands) (err error) {
		key, popped, err = pop.inTurn(c, own)
		return err
	})
	if err != nil {
		return "", none, err
	}
	return key, popped, nil
}

// await calls take whenever one of keys is of this kind, until its answer is not ErrNotFound.
func (b Blocking) await(ctx context.Context, kind cell.Kind, keys, other []string, take func(Commands) error) error {
	return keyspace.Handle(b).Block(ctx, keyspace.Wait{Kind: kind, Keys: keys, Other: other, Try: func(h keyspace.Handle) (bool, error) {
		err := take(Commands(h))
		if errors.Is(err, errs.ErrNotFound) {
			return false, nil
		}
		return true, err
	}})
}
