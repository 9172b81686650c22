package main

import (
	"context"
	"strconv"

	"github.com/Yiling-J/theine-go"
	"github.com/maypok86/otter/v2"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/seawall/seawall/guard"
)

// A loader is an open cache in front of a source. It gets each id, in a loop of its own, and checks the record.
type loader func(ctx context.Context, ids []int64) tally

var (
	seawallLoader = contender[loader]{seawallName, openSeawallLoader}
	otterLoader   = contender[loader]{otterName, openOtterLoader}
	theineLoader  = contender[loader]{theineName, openTheineLoader}
	sturdycLoader = contender[loader]{sturdycName, openSturdycLoader}
	xsyncLoader   = contender[loader]{xsyncName, openXsyncLoader}
)

// instantSource is a database that takes no time.
func instantSource(_ context.Context, id int64) (record, error) { return record{ID: id}, nil }

func instantBatch(_ context.Context, ids []int64) (map[int64]record, error) {
	found := make(map[int64]record, len(ids))
	for _, id := range ids {
		found[id] = record{ID: id}
	}
	return found, nil
}

// openSeawallLoader has the default protections. It does more than any peer: a hit checks whether a refresh is due,
// and a load has a timeout, counts against a limit on loads at once, and outlives a caller that gives up.
func openSeawallLoader(r room) (loader, error) {
	c, err := openSeawall(r)
	if err != nil {
		return nil, err
	}
	l, err := guard.New(c, guard.Config[int64, record]{Name: "bench", Load: instantSource, TTL: ttl, Shared: r.tier})
	return func(ctx context.Context, ids []int64) (t tally) {
		for _, id := range ids {
			v, err := l.Get(ctx, id)
			t.check(err == nil && v.ID == id)
		}
		return t
	}, err
}

// openOtterLoader shares concurrent loads of a key, and runs them on the caller's goroutine.
func openOtterLoader(r room) (loader, error) {
	c, err := openOtter[int64, record](r)
	var source otter.Loader[int64, record] = otter.LoaderFunc[int64, record](instantSource)
	return func(ctx context.Context, ids []int64) (t tally) {
		for _, id := range ids {
			v, err := c.Get(ctx, id, source)
			t.check(err == nil && v.ID == id)
		}
		return t
	}, err
}

func openTheineLoader(r room) (loader, error) {
	c, err := theine.NewBuilder[int64, record](int64(r.limit)).Loading(
		func(ctx context.Context, id int64) (theine.Loaded[record], error) {
			v, err := instantSource(ctx, id)
			return theine.Loaded[record]{Value: v, Cost: 1, TTL: ttl}, err
		}).Build()
	return func(ctx context.Context, ids []int64) (t tally) {
		for _, id := range ids {
			v, err := c.Get(ctx, id)
			t.check(err == nil && v.ID == id)
		}
		return t
	}, err
}

// openSturdycLoader formats each id, as its users must: its keys are strings.
func openSturdycLoader(r room) (loader, error) {
	c := openSturdyc[record](r)
	return func(ctx context.Context, ids []int64) (t tally) {
		for _, id := range ids {
			v, err := c.GetOrFetch(ctx, strconv.FormatInt(id, 10), func(ctx context.Context) (record, error) {
				return instantSource(ctx, id)
			})
			t.check(err == nil && v.ID == id)
		}
		return t
	}, nil
}

// openXsyncLoader is the ceiling for hits. It has no limit and does not share loads.
func openXsyncLoader(r room) (loader, error) {
	m := xsync.NewMap[int64, record](xsync.WithPresize(r.expected))
	return func(_ context.Context, ids []int64) (t tally) {
		for _, id := range ids {
			v, ok := m.Load(id)
			if !ok {
				v = record{ID: id}
				m.Store(id, v)
			}
			t.check(v.ID == id)
		}
		return t
	}, nil
}

func (l loader) run(ctx context.Context, ids []int64) tally {
	t := l(ctx, ids)
	t.Ops = int64(len(ids))
	return t
}

// fill loads the first n ids.
func (l loader) fill(n int) error { return l.run(context.Background(), firstIDs(n)).err() }
