package main

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/Yiling-J/theine-go"
	"github.com/maypok86/otter/v2"
	"github.com/viccon/sturdyc"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

const (
	floodRoom   = 1 << 18 // more entries than any flood has keys
	floodBackup = time.Hour
	noRow       = -1 // the version of a row that does not exist
)

// A shield is a cache in front of a floodSource, with every protection that its library has.
type shield struct {
	get   func(ctx context.Context, id int64) (version int64, err error)
	set   func(id, version int64)
	clear func()
}

// An openShield returns a shield whose values are fresh for ttl.
type openShield func(db *floodSource, ttl time.Duration) (shield, error)

var shields = []struct {
	name string
	open openShield
}{{seawallName, seawallShield}, {otterName, otterShield}, {theineName, theineShield}, {sturdycName, sturdycShield}}

func seawallShield(db *floodSource, ttl time.Duration) (shield, error) {
	c, err := seawall.Open(seawall.Options{MaxKeys: floodRoom, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return shield{}, err
	}
	ctx := context.Background()
	l, err := guard.New(c, guard.Config[int64, int64]{
		Name: "flood", Load: db.loadOr(guard.ErrNotFound), TTL: ttl, Backup: floodBackup, Bloom: guard.Bloom[int64]{Keys: db.ids},
	})
	if err != nil {
		return shield{}, err
	}
	return shield{
		get: func(ctx context.Context, id int64) (int64, error) {
			version, err := l.Get(ctx, id)
			return unless(guard.ErrNotFound, version, err)
		},
		// A failure of either shows in the figures.
		set:   func(id, version int64) { _ = l.Set(ctx, id, version) },
		clear: func() { _ = l.Clear(ctx) },
	}, l.Ready(ctx)
}

// otterShield keeps a value through the backup time and refreshes it once it is past its TTL. Otter does not remember
// not-found, so absent rows are cached as values.
func otterShield(db *floodSource, ttl time.Duration) (shield, error) {
	c, err := otter.New(&otter.Options[int64, int64]{
		MaximumSize:       floodRoom,
		ExpiryCalculator:  otter.ExpiryWriting[int64, int64](ttl + floodBackup),
		RefreshCalculator: otter.RefreshWriting[int64, int64](ttl),
		Logger:            &otter.NoopLogger{},
	})
	load := otter.LoaderFunc[int64, int64](db.loadOr(nil))
	return shield{
		get:   func(ctx context.Context, id int64) (int64, error) { return c.Get(ctx, id, load) },
		set:   func(id, version int64) { c.Set(id, version) },
		clear: c.InvalidateAll,
	}, err
}

// theineShield caches absent rows as values. Theine has no refresh and no use for an expired value.
func theineShield(db *floodSource, ttl time.Duration) (shield, error) {
	load := db.loadOr(nil)
	c, err := theine.NewBuilder[int64, int64](floodRoom).Loading(func(ctx context.Context, id int64) (theine.Loaded[int64], error) {
		version, err := load(ctx, id)
		return theine.Loaded[int64]{Value: version, Cost: 1, TTL: ttl}, err
	}).Build()
	return shield{
		get: c.Get,
		set: func(id, version int64) { c.SetWithTTL(id, version, 1, ttl) },
		clear: func() {
			var ids []int64
			c.Range(func(id, _ int64) bool { ids = append(ids, id); return true })
			for _, id := range ids {
				c.Delete(id)
			}
		},
	}, err
}

// sturdycShield refreshes early, waits for a load once a value is past its TTL, and answers with the old value if that
// fails. It remembers absent rows.
func sturdycShield(db *floodSource, ttl time.Duration) (shield, error) {
	const shards, evictedPercent = 64, 10
	c := sturdyc.New[int64](floodRoom, shards, ttl+floodBackup, evictedPercent, sturdyc.WithMissingRecordStorage(),
		sturdyc.WithEarlyRefreshes(ttl*7/10, ttl*8/10, ttl, time.Second), sturdyc.WithLog(&sturdyc.NoopLogger{}))
	load := db.loadOr(sturdyc.ErrNotFound)
	return shield{
		get: func(ctx context.Context, id int64) (int64, error) {
			version, err := c.GetOrFetch(ctx, strconv.FormatInt(id, 10), func(ctx context.Context) (int64, error) { return load(ctx, id) })
			if errors.Is(err, sturdyc.ErrOnlyCachedRecords) {
				return version, nil
			}
			return unless(sturdyc.ErrMissingRecord, version, err)
		},
		set: func(id, version int64) { c.Set(strconv.FormatInt(id, 10), version) },
		clear: func() {
			for _, key := range c.ScanKeys() {
				c.Delete(key)
			}
		},
	}, nil
}

// unless turns a library's not-found into noRow.
func unless(notFound error, version int64, err error) (int64, error) {
	if errors.Is(err, notFound) {
		return noRow, nil
	}
	return version, err
}
