package main

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// A guarded is a loader with its cache. The source has no negative ids.
type guarded struct {
	*guard.Loader[int64, record]
	cache *seawall.Cache
}

func sparseSource(_ context.Context, id int64) (record, error) {
	if id < 0 {
		return record{}, guard.ErrNotFound
	}
	return record{ID: id}, nil
}

var (
	otterSource     otter.Loader[int64, record]     = otter.LoaderFunc[int64, record](instantSource)
	otterBulkSource otter.BulkLoader[int64, record] = otter.BulkLoaderFunc[int64, record](instantBatch)
)

func (g guarded) fill(n int) error {
	return forIDs(n, func(id int64) error { return second(g.Get(context.Background(), id)) })
}

func loaderDuel(s settings, prefix string, config guard.Config[int64, record]) *duel[guarded, recordOtter] {
	config.Name, config.TTL, config.Load = "bench", ttl, sparseSource
	return newDuel(prefix, s.fewTape, func() (g guarded, err error) {
		if g.cache, err = openSeawall(roomFor(2 * s.FewKeys)); err != nil {
			return g, err
		}
		if g.Loader, err = guard.New(g.cache, config); err != nil {
			return g, err
		}
		return g, errors.Join(g.Ready(context.Background()), g.fill(s.FewKeys))
	}, filledOtter(s.FewKeys))
}

func loaderCalls(s settings) []batch {
	type ids = []int64
	const slow, perTag, fewAbsent = 8, 10, 256 // so few that warming up has loaded them all
	n, ctx := s.FewKeys, context.Background()
	get := func(g guarded, k ids) bool { v, err := g.Get(ctx, k[0]); return err == nil && v.ID == k[0] }
	set := func(g guarded, k ids) bool { return g.Set(ctx, k[0], record{ID: k[0]}) == nil }
	reload := func(g guarded, k ids) bool { return g.Invalidate(ctx, k[0]) == nil && get(g, k) }
	absent := func(g guarded, k ids) bool {
		return errors.Is(second(g.Get(ctx, ^(k[0]%fewAbsent))), guard.ErrNotFound)
	}
	otterGet := func(c recordOtter, k ids) bool {
		v, err := c.Get(ctx, k[0], otterSource)
		return err == nil && v.ID == k[0]
	}
	otterAbsent := func(c recordOtter, k ids) bool { return otterHit(c, ids{k[0] % fewAbsent}) }
	otterDrop := func(c recordOtter, k ids) bool { c.Invalidate(k[0]); return true }
	otterReload := func(c recordOtter, k ids) bool { return otterDrop(c, k) && otterGet(c, k) }
	var unseen atomic.Int64
	newIDs := func() ids {
		k, first := firstIDs(callWidth), int64(n)+unseen.Add(callWidth)
		for i := range k {
			k[i] += first
		}
		return k
	}
	misses := func(d *duel[guarded, recordOtter]) {
		d.add("Warm of all",
			whole(d.ours, n, func(g guarded) error { return g.Clear(ctx) }, func(g guarded) error { return g.Warm(ctx, idsBelow(n), guard.WarmOptions{}) }),
			whole(d.theirs, n, func(c recordOtter) error { c.InvalidateAll(); return nil },
				func(c recordOtter) error { return second(c.BulkGet(ctx, firstIDs(n), otterBulkSource)) }))
		d.each("GetMany of 100 misses", 1,
			func(g guarded, _ ids) bool {
				found, err := g.GetMany(ctx, newIDs())
				return err == nil && len(found) == callWidth
			},
			func(c recordOtter, _ ids) bool { return succeeded(c.BulkGet(ctx, newIDs(), otterBulkSource)) })
	}

	d := loaderDuel(s, "Loader.", guard.Config[int64, record]{})
	d.each("Lookup", batchSize, func(g guarded, k ids) bool { r, err := g.Lookup(ctx, k[0]); return err == nil && r.Value.ID == k[0] },
		func(c recordOtter, k ids) bool { e, ok := c.GetEntry(k[0]); return ok && e.Value.ID == k[0] })
	d.each("GetMany of 100 hits", slow, func(g guarded, k ids) bool { return succeeded(g.GetMany(ctx, k[:callWidth])) },
		func(c recordOtter, k ids) bool { return succeeded(c.BulkGet(ctx, k[:callWidth], otterBulkSource)) })
	d.each("HotKeys of 10", slow, func(g guarded, _ ids) bool { return len(g.HotKeys(10)) <= 10 }, func(c recordOtter, _ ids) bool {
		seen := 0
		for range c.Hottest() {
			if seen++; seen == 10 {
				break
			}
		}
		return seen == 10
	})
	otterStats := func(c recordOtter, _ ids) bool { return c.Stats().Evictions == 0 }
	d.each("Stats", slow, func(g guarded, _ ids) bool { return g.Stats().Entries == n }, otterStats)
	d.each("Stats of its cache", slow, func(g guarded, _ ids) bool { return succeeded(g.cache.Stats()) }, otterStats)
	d.each("Set", batchSize, set, otterSet)
	d.each("Invalidate and Set", batchSize, func(g guarded, k ids) bool { return g.Invalidate(ctx, k[0]) == nil && set(g, k) },
		func(c recordOtter, k ids) bool { return otterDrop(c, k) && otterSet(c, k) })
	d.each("Invalidate and Get", batchSize, reload, otterReload)
	d.each("Write", batchSize, func(g guarded, k ids) bool { return g.Write(ctx, k[0], asItIs) == nil }, otterDrop)
	d.add("Clear of all", whole(d.ours, n, func(g guarded) error { return g.fill(n) }, func(g guarded) error { return g.Clear(ctx) }), otterClear(d.theirs, n))
	misses(d)
	d.goroutines = 1 // so that the other processor sleeps
	d.each("Invalidate and Get, from one goroutine", batchSize, reload, otterReload)

	batched := loaderDuel(s, "Loader with LoadMany, ", guard.Config[int64, record]{LoadMany: instantBatch})
	misses(batched)

	backed := loaderDuel(s, "Loader with a backup, ", guard.Config[int64, record]{Backup: ttl})
	backed.each("null hit", batchSize, absent, otterAbsent)
	backed.each("MarkStale and Get", batchSize, func(g guarded, k ids) bool { return g.MarkStale(ctx, k[0]) == nil && get(g, k) }, otterReload)

	filtered := loaderDuel(s, "Loader with a bloom filter, ", guard.Config[int64, record]{
		Bloom: guard.Bloom[int64]{Keys: func(context.Context) iter.Seq2[int64, error] { return idsBelow(n) }},
	})
	filtered.each("rejection", batchSize, absent, otterAbsent)
	filtered.each("Set", batchSize, set, otterSet)

	tagOf := func(id int64) string { return strconv.FormatInt(id/perTag, 10) }
	tagged := loaderDuel(s, "Loader with tags, ", guard.Config[int64, record]{Tags: func(id int64, _ record) []string { return []string{"all", tagOf(id)} }})
	tagged.each("hit", batchSize, get, otterGet)
	tagged.each("Set", batchSize, set, otterSet)
	tagged.each("InvalidateTags of 10 keys and their Sets", slow, func(g guarded, k ids) bool {
		return guard.InvalidateTags(ctx, g.cache, tagOf(k[0])) == nil &&
			forIDs(perTag, func(i int64) error { return checked(set(g, ids{k[0]/perTag*perTag + i})) }) == nil
	}, func(c recordOtter, k ids) bool {
		return forIDs(perTag, func(i int64) error {
			one := ids{k[0]/perTag*perTag + i}
			return checked(otterDrop(c, one) && otterSet(c, one))
		}) == nil
	})
	return []batch{d.batch, batched.batch, backed.batch, filtered.batch, tagged.batch}
}
