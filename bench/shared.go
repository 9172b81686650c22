package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/types"
)

const sharedLegend = `Loaders of 48-byte structs on a real Redis over loopback, through go-redis with its default options. A local hit is the
loader hit of the first table, and no-tier is the same loader without Shared. A shared hit is a read that misses memory,
finds the value in Redis and stores it; the Redis column is a bare GET of 48 bytes through go-redis. Round trips are counted
on the client's connections, as a mean over reads of keys that only Redis has. An invalidation is timed from the call of
Invalidate until another instance, with its own client and tier in the same process, reports that it has dropped the value.`

func sharedTable(s settings) table {
	var (
		one       = between("1", 1, 1)
		oneNode   = []redisServer{s.Redis}
		roundTrip = func(name string, t target, measure func() (float64, error)) row {
			return row{"Shared tier, round trips " + name, []entrant{{name: seawallName, measure: measure}}, "%.2f", t}
		}
	)
	withTier := contender[loader]{seawallName, func(r room) (loader, error) {
		tier, err := newFleet(s.Redis).tier()
		if err != nil {
			return nil, err
		}
		r.tier = tier
		return openSeawallLoader(r)
	}}
	rows := []row{
		{
			fmt.Sprintf("Shared tier, local hit, %s keys", commas(s.FewKeys)),
			timed([]contender[loader]{withTier, {noTierName, openSeawallLoader}}, loaderHits(s.FewKeys)),
			"%.2fM/s", timesFaster(0.95, noTierName),
		},
		roundTrip("of a hit", one, func() (float64, error) { return tripsPerNode(oneNode, 1, nil) }),
		roundTrip("of GetMany of 100", one, func() (float64, error) { return tripsPerNode(oneNode, 100, instantBatch) }),
		roundTrip("of GetMany of 100 without LoadMany", one, func() (float64, error) { return tripsPerNode(oneNode, 100, nil) }),
		roundTrip("per node of GetMany of 100, Cluster of three", one, func() (float64, error) {
			return onCluster(func(nodes []redisServer) (float64, error) { return tripsPerNode(nodes, 100, instantBatch) })
		}),
	}
	for _, n := range []int{1, 64} {
		r := sharedReads{s.Redis, n, s.FewKeys/n + 1}
		rows = append(rows, row{
			fmt.Sprintf("Shared tier, shared hit, %d at once", n),
			[]entrant{{name: seawallName, prepare: r.hits}, {name: redisName, prepare: r.gets}},
			"%.4fM/s", against(redisName),
		})
	}
	rows = append(rows, row{
		"Shared tier, an invalidation reaches another instance, median",
		[]entrant{{name: seawallName, describe: func() (reading, error) { return invalidationDelay(s.Redis, s.FewKeys/2) }}},
		"%.0f µs", target{text: "none"},
	})
	return table{title: "Shared tier", legend: sharedLegend, rows: rows, onRedis: true}
}

// sharedReads gives each goroutine keys of its own, so that no read is answered by another's.
type sharedReads struct {
	server           redisServer
	goroutines, each int
}

func (r sharedReads) steps(read func(id int64, t *tally)) []step {
	const reads = 4 // each takes tens of microseconds, and a turn waits for every goroutine's last step
	steps := make([]step, r.goroutines)
	for g := range steps {
		at := 0
		steps[g] = func() (t tally) {
			for range reads {
				read(int64(g*r.each+at), &t)
				at = (at + 1) % r.each
			}
			return t
		}
	}
	return steps
}

// hits reads through a cache with room for a hundredth of the keys. The few reads that it answers are not counted.
func (r sharedReads) hits() ([]step, error) {
	f, keys := newFleet(r.server), r.goroutines*r.each
	if err := f.share(keys); err != nil {
		return nil, err
	}
	in, err := f.join(room{limit: keys/100 + 1}, nil)
	return r.steps(func(id int64, t *tally) {
		got, err := in.Lookup(context.Background(), id)
		if t.check(err == nil && got.Value.ID == id && got.Origin != guard.FromSource); got.Origin == guard.FromTier {
			t.Ops++
		}
	}), err
}

func (r sharedReads) gets() ([]step, error) {
	f, ctx, value := newFleet(r.server), context.Background(), strings.Repeat("v", 48)
	client := f.client()
	key := func(id int64) string { return f.prefix + strconv.FormatInt(id, 10) }
	fill := client.Pipeline()
	for _, id := range firstIDs(r.goroutines * r.each) {
		fill.Set(ctx, key(id), value, ttl)
	}
	return r.steps(func(id int64, t *tally) {
		got, err := client.Get(ctx, key(id)).Result()
		t.check(err == nil && got == value)
		t.Ops++
	}), second(fill.Exec(ctx))
}

// tripsPerNode reads batches of keys that only Redis has, with Get if a batch is one key.
func tripsPerNode(nodes []redisServer, batch int, loadMany batchSource) (float64, error) {
	const reads = 10
	f, ctx, ids := newFleet(nodes...), context.Background(), firstIDs((1+reads)*batch)
	if err := f.share(len(ids)); err != nil {
		return 0, err
	}
	f.trips = new(tripCounter)
	in, err := f.join(roomFor(len(ids)), loadMany)
	for i := 0; i <= reads && err == nil; i++ {
		if i == 1 { // the first read has opened the connections
			f.trips.Store(0)
		}
		if batch == 1 {
			_, err = in.Get(ctx, ids[i])
		} else {
			_, err = in.GetMany(ctx, ids[i*batch:][:batch])
		}
	}
	if err != nil {
		return 0, err
	}
	if hits := in.Stats().TierHits; hits != int64(len(ids)) {
		return 0, fmt.Errorf("the tier answered for %d of %d keys", hits, len(ids))
	}
	return float64(f.trips.Load()) / reads / float64(len(nodes)), nil
}

// invalidationDelay invalidates keys one after another, each once the last has arrived.
func invalidationDelay(server redisServer, keys int) (reading, error) {
	f, ids := newFleet(server), firstIDs(keys)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	if err := f.share(keys); err != nil {
		return reading{}, err
	}
	writer, err := f.join(roomFor(keys), nil)
	if err != nil {
		return reading{}, err
	}
	reader, err := f.join(roomFor(keys), nil)
	if err != nil {
		return reading{}, err
	}
	if _, err := reader.GetMany(ctx, ids); err != nil {
		return reading{}, err
	}
	drops, err := reader.Events(types.EventOptions{})
	if err != nil {
		return reading{}, err
	}
	defer drops.Close()
	var total tally
	var micros []float64
	for _, id := range ids {
		sent, start := make(chan error, 1), time.Now()
		go func() { sent <- writer.Invalidate(ctx, id) }() // the news can arrive before the call returns
		drop, err := drops.Receive(ctx)
		if err != nil {
			return reading{}, err
		}
		micros = append(micros, time.Since(start).Seconds()*1e6)
		total.check(<-sent == nil && drop.Key == id && drop.Reason == "invalidate")
		total.Ops++
	}
	return reading{quantile(micros, 0.5), total, fmt.Sprintf(" (99th percentile %.0f µs)", quantile(micros, 0.99))}, nil
}
