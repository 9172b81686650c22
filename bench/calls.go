package main

import (
	"bytes"
	"errors"
	"os"

	"github.com/maypok86/otter/v2"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

const callsLegend = `Two goroutines call a loader or a map from an int64 to a 48-byte struct, on 10,000 keys with Zipf 0.99. "Of all" rows are
one job from one goroutine, in keys a second; Backup and Restore have 200,000 keys and 5 rounds, against otter's SaveCacheTo
and LoadCacheFrom; Restore also writes and syncs a directory. Where otter lacks a call it does the nearest thing: a plain hit for a null hit or a bloom
rejection (on 256 keys), Invalidate for Write and MarkStale, Invalidate of each key for a tag, BulkGet for Warm, Hottest for HotKeys, and
no log for a stored map.`

type (
	recordMap   = *seawall.Map[int64, record]
	recordOtter = *otter.Cache[int64, record]
)

func callsTable(s settings) table {
	batches := append(loaderCalls(s), mapCalls(s), storedMapCalls(s), backupCalls(s))
	return batchTable("Loader, map and backup calls", callsLegend, -1, batches...)
}

func (s settings) fewTape() []int64 { return zipfTape(s.FewKeys) }

func fillOtter(c recordOtter, n int) error {
	defer c.CleanUp()
	return forIDs(n, func(id int64) error { otterSet(c, []int64{id}); return nil })
}

func filledOtter(n int) func() (recordOtter, error) {
	return func() (recordOtter, error) {
		c, err := openOtter[int64, record](roomFor(2 * n))
		if err != nil {
			return nil, err
		}
		return c, fillOtter(c, n)
	}
}

func otterSet(c recordOtter, ids []int64) bool {
	c.Set(ids[0], record{ID: ids[0]})
	return true
}

func otterHit(c recordOtter, ids []int64) bool {
	v, ok := c.GetIfPresent(ids[0])
	return ok && v.ID == ids[0]
}

func otterClear(open func() (recordOtter, error), n int) entrant {
	return whole(open, n, func(c recordOtter) error { return fillOtter(c, n) }, func(c recordOtter) error { c.InvalidateAll(); return nil })
}

func mapSet(m recordMap, ids []int64) bool { return m.Set(ids[0], record{ID: ids[0]}, ttl) == nil }

func fillMap(m recordMap, n int) error {
	return forIDs(n, func(id int64) error { return m.Set(id, record{ID: id}, ttl) })
}

func filledMap(c *seawall.Cache, n int) (recordMap, error) {
	m, err := seawall.NewMap(c, seawall.MapConfig[int64, record]{Name: "bench"})
	if err != nil {
		return nil, err
	}
	return m, fillMap(m, n)
}

// mapWrites has the rows that a map with a log and one without have in common.
func mapWrites(s settings, prefix string, open func() (*seawall.Cache, error)) *duel[recordMap, recordOtter] {
	d := newDuel(prefix, s.fewTape, func() (recordMap, error) {
		c, err := open()
		if err != nil {
			return nil, err
		}
		return filledMap(c, s.FewKeys)
	}, filledOtter(s.FewKeys))
	d.each("Set of a struct", batchSize, mapSet, otterSet)
	d.each("Compute", batchSize, func(m recordMap, ids []int64) bool {
		return succeeded(m.Compute(ids[0], ttl, func(v record, _ bool) (record, types.Action) { v.Fields[0]++; return v, types.Store }))
	}, func(c recordOtter, ids []int64) bool {
		_, ok := c.Compute(ids[0], func(v record, _ bool) (record, otter.ComputeOp) { v.Fields[0]++; return v, otter.WriteOp })
		return ok
	})
	d.each("Expire", batchSize, func(m recordMap, ids []int64) bool { return yes(m.Expire(ids[0], ttl)) },
		func(c recordOtter, ids []int64) bool { c.SetExpiresAfter(ids[0], ttl); return true })
	d.each("Delete and SetNX", batchSize, func(m recordMap, ids []int64) bool {
		return succeeded(m.Delete(ids[0])) && succeeded(m.SetNX(ids[0], record{ID: ids[0]}, ttl))
	}, func(c recordOtter, ids []int64) bool {
		c.Invalidate(ids[0])
		c.SetIfAbsent(ids[0], record{ID: ids[0]})
		return true
	})
	return d
}

func storedMapCalls(s settings) batch {
	return mapWrites(s, "Stored Map.", func() (*seawall.Cache, error) {
		c, err := s.openStored(seawall.Options{MaxKeys: 2 * s.FewKeys}, 0)
		if err != nil {
			return nil, err
		}
		return c.Cache, nil
	}).batch
}

func mapCalls(s settings) batch {
	n := s.FewKeys
	d := mapWrites(s, "Map.", func() (*seawall.Cache, error) { return openSeawall(roomFor(2 * n)) })
	d.each("SetNX of a key that exists", batchSize, func(m recordMap, ids []int64) bool { return gave(false)(m.SetNX(ids[0], record{}, ttl)) },
		func(c recordOtter, ids []int64) bool { _, set := c.SetIfAbsent(ids[0], record{}); return !set })
	d.each("Get of a missing key", batchSize, func(m recordMap, ids []int64) bool { return errors.Is(second(m.Get(^ids[0])), seawall.ErrNotFound) },
		func(c recordOtter, ids []int64) bool { _, ok := c.GetIfPresent(^ids[0]); return !ok })
	d.each("TTL", batchSize, func(m recordMap, ids []int64) bool { return succeeded(m.TTL(ids[0])) },
		func(c recordOtter, ids []int64) bool { _, ok := c.GetEntryQuietly(ids[0]); return ok })
	d.each("Len", batchSize, func(m recordMap, _ []int64) bool { return gave(int64(n))(m.Len()) },
		func(c recordOtter, _ []int64) bool { return c.EstimatedSize() == n })
	count := func(all func(func(int64, record) bool)) error {
		seen := 0
		for range all {
			seen++
		}
		return checked(seen == n)
	}
	d.add("All", whole(d.ours, n, asItIs, func(m recordMap) error { return count(m.All()) }),
		whole(d.theirs, n, asItIs, func(c recordOtter) error { return count(c.All()) }))
	d.add("Clear of all", whole(d.ours, n, func(m recordMap) error { return fillMap(m, n) }, recordMap.Clear), otterClear(d.theirs, n))
	return d.batch
}

func backupCalls(s settings) batch {
	n := s.ManyKeys / 5
	d := newDuel("", nil, func() (*seawall.Cache, error) {
		c, err := s.openStored(seawall.Options{}, 0) // without a directory, maps are not encoded
		if err != nil {
			return nil, err
		}
		return c.Cache, second(filledMap(c.Cache, n))
	}, filledOtter(n))
	d.rounds = fewRounds
	var saved bytes.Buffer
	backup := func(c *seawall.Cache) error { saved.Reset(); return c.Backup(&saved) }
	save := func(c recordOtter) error { saved.Reset(); return otter.SaveCacheTo(c, &saved) }
	d.add("Backup of all of a map", whole(d.ours, n, asItIs, backup), whole(d.theirs, n, asItIs, save))
	d.add("Restore of all of a map", whole(d.ours, n, backup, func(*seawall.Cache) error {
		dir, err := os.MkdirTemp(s.Scratch, "")
		if err != nil {
			return err
		}
		c, err := seawall.Restore(&saved, seawall.Options{Dir: dir})
		if err != nil {
			return err
		}
		defer c.Close()
		m, err := filledMap(c, 0)
		if err != nil {
			return err
		}
		return checked(gave(int64(n))(m.Len()))
	}), whole(d.theirs, n, save, func(recordOtter) error {
		c, err := openOtter[int64, record](roomFor(n))
		if err != nil {
			return err
		}
		defer c.StopAllGoroutines()
		return errors.Join(otter.LoadCacheFrom(c, &saved), checked(c.EstimatedSize() == n))
	}))
	return d.batch
}
