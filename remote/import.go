package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/types"
)

const (
	importTries = 4
	// importGuess is the size of a key for which Redis gives none.
	importGuess = 64 << 10
	// importPatience is the timeout for a key of more than transferBytes, which the client's own may be too short for.
	importPatience = 5 * time.Minute
)

var errRestless = fmt.Errorf("%w: its TTL changed each time that it was read", errs.ErrInvalid)

// Import copies the keys of the client's database, with their TTLs, into one of the cache's. It reads every primary of a
// Cluster, and changes nothing in Redis. Both can be used meanwhile: each key is copied as it was at one instant, and
// appears whole or not at all. Like any write, it makes a full cache evict what its policy allows.
//
// A key that cannot be copied, such as one of a module's type, does not stop the others, and the error is then
// [ErrIncomplete]. So it is after a failover or a move of slots, which can hide keys from a scan. Any other error, such
// as a lost connection or ErrOutOfMemory, ends the import. Running it again is safe.
func Import(ctx context.Context, cache *seawall.Cache, client redis.UniversalClient, options TransferOptions) (TransferResult, error) {
	return runTransfer(ctx, cache, client, options, (*transfer).importAll)
}

func (t *transfer) importAll(ctx context.Context) error {
	const harm = "a primary changed or slots were moving, so the scan may have missed some"
	return t.watch(ctx, true, harm, func(primaries []*redis.Client) error {
		if primaries == nil {
			return fmt.Errorf("seawall: a %T cannot be scanned; use a *redis.Client or a *redis.ClusterClient", t.client)
		}
		seen := map[string]struct{}{} // SCAN may give a key twice
		for _, node := range primaries {
			if err := t.importNode(ctx, node, seen); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *transfer) importNode(ctx context.Context, node *redis.Client, seen map[string]struct{}) error {
	for cursor := uint64(0); ctx.Err() == nil; {
		keys, next, err := node.Scan(ctx, cursor, t.Match, transferKeys).Result()
		if err != nil {
			return fmt.Errorf("seawall: scanning Redis: %w", err)
		}
		if keys, err = t.wantedByCache(keys, seen); err == nil {
			err = t.importKeys(ctx, node, keys)
		}
		if t.report(); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
	return ctx.Err()
}

func (t *transfer) wantedByCache(keys []string, seen map[string]struct{}) (wanted []string, err error) {
	for _, key := range keys {
		if _, twice := seen[key]; twice || strings.HasPrefix(key, stagePrefix) {
			continue
		}
		seen[key] = struct{}{}
		switch n, err := t.db.Exists(key); {
		case err != nil:
			return nil, err
		case n == 0 || t.Replace:
			wanted = append(wanted, key)
		default:
			t.settle(key, false)
		}
	}
	return wanted, nil
}

// importKeys asks for the keys' sizes first, so as to fetch them in batches of bounded size.
func (t *transfer) importKeys(ctx context.Context, node *redis.Client, keys []string) error {
	sizes := make([]*redis.IntCmd, len(keys))
	err := pipelined(ctx, node, func(p redis.Pipeliner) {
		for i, key := range keys {
			sizes[i] = p.MemoryUsage(ctx, key)
		}
	})
	from, bytes := 0, int64(0)
	for i := 0; i < len(keys) && err == nil; i++ {
		size, source := cmp.Or(sizes[i].Val(), importGuess), node
		if size > transferBytes {
			source = node.WithTimeout(importPatience)
		}
		if bytes += size; bytes >= transferBytes || i == len(keys)-1 {
			err = t.fetch(ctx, source, keys[from:i+1], importTries)
			from, bytes = i+1, 0
		}
	}
	return err
}

// A fetched is a key's value, between two readings of its deadline. If they agree, the deadline is that value's.
type fetched struct {
	before, after *redis.IntCmd
	payload       *redis.StringCmd
}

// fetch copies keys. Those that have changed or moved meanwhile are tried again through the user's client.
func (t *transfer) fetch(ctx context.Context, source redis.Cmdable, keys []string, tries int) error {
	replies := make([]fetched, len(keys))
	err := pipelined(ctx, source, func(p redis.Pipeliner) {
		deadline := func(key string) *redis.IntCmd { // PExpireTime's Duration would overflow in 2262
			cmd := redis.NewIntCmd(ctx, "pexpiretime", key)
			cmd.SetFirstKeyPos(1)
			_ = p.Process(ctx, cmd) // it only queues
			return cmd
		}
		for i, key := range keys {
			replies[i] = fetched{before: deadline(key), payload: p.Dump(ctx, key), after: deadline(key)}
		}
	})
	var again []string
	for i := 0; i < len(keys) && err == nil; i++ {
		key, r := keys[i], replies[i]
		cause := cmp.Or(r.before.Err(), r.payload.Err(), r.after.Err())
		if cause == nil && r.before.Val() != r.after.Val() {
			cause = errRestless
		}
		switch {
		case cause == nil:
			err = t.writeCache(key, r.payload.Val(), r.after.Val())
		case errors.Is(cause, redis.Nil):
			t.result.Gone++
		case tries > 1 && aboutOneKey(cause):
			again = append(again, key)
		default:
			err = t.fail(key, cause)
		}
	}
	if err != nil || len(again) == 0 {
		return err
	}
	return t.fetch(ctx, t.client, again, tries-1)
}

// writeCache takes a deadline as PEXPIRETIME gives it: -1 for none, and -2 for a missing key.
func (t *transfer) writeCache(key, payload string, deadline int64) error {
	args := types.RestoreArgs{Replace: t.Replace}
	if deadline != -1 {
		if args.ExpireAt = time.UnixMilli(rdb.Later(deadline, -t.ahead)); deadline < 0 || args.ExpireAt.UnixMilli() <= t.now() {
			t.result.Gone++
			return nil
		}
	}
	var written bool
	payload, err := rdb.Shift(payload, -t.ahead)
	if err == nil {
		written, err = t.db.Restore(key, payload, args)
	}
	switch {
	case errors.Is(err, errs.ErrChecksum):
		return t.fail(key, fmt.Errorf("the server's DUMP format may be newer than Seawall knows: %w", err))
	case err != nil:
		return t.fail(key, err)
	}
	t.settle(key, written)
	return nil
}
