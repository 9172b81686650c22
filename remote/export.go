package remote

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/types"
)

// The largest payloads that go in one RESTORE. Redis answers nobody while it builds a collection element by element,
// but only has to copy the bytes of a string or a stream.
const (
	restoreCollection = 1 << 20
	restoreFlat       = 32 << 20
)

// Export copies the keys of one of the cache's databases, with their TTLs, to Redis or Valkey 7.2 or later. Maps,
// loaders and locks are not keys, and stay behind. The cache is not changed, and can be used meanwhile: each key is
// copied as it was at one instant, and appears whole or not at all.
//
// A key that cannot be copied does not stop the others, and the error is then [ErrIncomplete]. So it is after a failover
// or a restart, which can lose keys that were copied. Any other error, such as a lost connection or a full server, ends
// the export; the batch under way may have arrived. Running it again is safe.
func Export(ctx context.Context, cache *seawall.Cache, client redis.UniversalClient, options TransferOptions) (TransferResult, error) {
	return runTransfer(ctx, cache, client, options, (*transfer).exportAll)
}

// An exported is a key on its way to Redis.
type exported struct {
	key, payload string
	deadline     int64 // by Redis's clock, or 0
	staged       bool  // it must be built by plain commands
}

func (t *transfer) exportAll(ctx context.Context) error {
	const harm = "a primary changed or restarted, so keys that were copied may be lost"
	return t.watch(ctx, false, harm, func([]*redis.Client) error { return t.export(ctx) })
}

func (t *transfer) export(ctx context.Context) error {
	for cursor := uint64(0); ctx.Err() == nil; {
		keys, next, err := t.db.Scan(cursor, types.ScanArgs{Match: t.Match, Count: transferKeys})
		if err == nil && !t.Replace {
			keys, err = t.absentFromRedis(ctx, keys)
		}
		if err == nil {
			err = t.exportKeys(ctx, keys)
		}
		if t.report(); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
	return ctx.Err()
}

// absentFromRedis spares sending the keys that Redis has, and tells them from those that a resent RESTORE will find.
func (t *transfer) absentFromRedis(ctx context.Context, keys []string) (absent []string, err error) {
	found := make([]*redis.IntCmd, len(keys))
	err = pipelined(ctx, t.client, func(p redis.Pipeliner) {
		for i, key := range keys {
			found[i] = p.Exists(ctx, key)
		}
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		switch n, cause := found[i].Result(); {
		case cause != nil:
			err = t.fail(keys[i], cause)
		case n == 0:
			absent = append(absent, keys[i])
		default:
			t.settle(keys[i], false)
		}
	}
	return absent, err
}

func (t *transfer) exportKeys(ctx context.Context, keys []string) error {
	batch, bytes := make([]exported, 0, len(keys)), 0
	for _, key := range keys {
		e, err := t.readCache(key)
		switch {
		case err != nil:
		case e.payload == "":
			t.result.Gone++
		case e.staged:
			err = t.stage(ctx, e)
			t.report()
		default:
			if batch, bytes = append(batch, e), bytes+len(key)+len(e.payload); bytes >= transferBytes {
				err = t.restore(ctx, batch, false)
				batch, bytes = batch[:0], 0
				t.report()
			}
		}
		if err != nil {
			return err
		}
	}
	return t.restore(ctx, batch, false)
}

// readCache takes a key's value and deadline at one instant, without counting as a use. A missing key has no payload.
func (t *transfer) readCache(key string) (e exported, err error) {
	var k keyspace.Key
	if err := k.Open(keyspace.Handle(t.db), key, keyspace.Peek); err != nil {
		return e, err
	}
	defer k.Close(&err)
	v, limit := rdb.Value{Kind: k.Kind(), Cell: k.Collection()}, restoreFlat
	switch v.Kind {
	case cell.None:
		return e, nil
	case cell.String:
		if v.String, err = k.View(); err != nil {
			return e, err
		}
	case cell.Stream:
	default:
		limit = restoreCollection
	}
	if k.Deadline() != due.Never {
		e.deadline = rdb.Later(k.Deadline(), t.ahead)
	}
	e.key = key
	e.payload, err = rdb.Shift(rdb.Encode(v), t.ahead)
	e.staged = len(e.payload) > limit || rdb.Ambiguous(v)
	return e, err
}

// restore writes each key with one command. A hash with field TTLs that is refused is offered again in Valkey's form.
func (t *transfer) restore(ctx context.Context, batch []exported, forValkey bool) error {
	replies := make([]*redis.StatusCmd, len(batch))
	err := pipelined(ctx, t.client, func(p redis.Pipeliner) {
		for i, e := range batch {
			args := []any{"restore", e.key, e.deadline, e.payload, "absttl", "replace"}
			if !t.Replace {
				args = args[:len(args)-1]
			}
			replies[i] = redis.NewStatusCmd(ctx, args...)
			replies[i].SetFirstKeyPos(1)
			_ = p.Process(ctx, replies[i]) // it only queues
		}
	})
	var again []exported
	for i := 0; i < len(batch) && err == nil; i++ {
		switch e, cause := batch[i], replies[i].Err(); {
		case cause == nil:
			t.settle(e.key, true)
		case redis.HasErrorPrefix(cause, "BUSYKEY"):
			err = t.settleBusy(ctx, e)
		case !rdb.HasFieldTTLs(e.payload) || !redis.HasErrorPrefix(cause, "DUMP payload version") && !redis.HasErrorPrefix(cause, "Bad data format"):
			err = t.fail(e.key, cause)
		case forValkey:
			err = t.fail(e.key, withoutFieldTTLs(cause))
		default:
			e.payload, err = rdb.ForValkey(e.payload)
			again = append(again, e)
		}
	}
	if err != nil || len(again) == 0 {
		return err
	}
	return t.restore(ctx, again, true)
}

func withoutFieldTTLs(cause error) error {
	return fmt.Errorf("the hash has fields with TTLs, which need Redis 7.4 or Valkey 9: %w", cause)
}

// settleBusy is for a key that has appeared since absentFromRedis: by another client's write, or by our own, which
// go-redis then sent again because the answer was lost.
func (t *transfer) settleBusy(ctx context.Context, e exported) error {
	theirs, err := t.client.Dump(ctx, e.key).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return t.fail(e.key, err)
	}
	t.settle(e.key, rdb.Same(theirs, e.payload))
	return nil
}
