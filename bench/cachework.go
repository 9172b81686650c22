package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
)

const cacheWorkLegend = `Two goroutines, 16-byte keys, 64-byte values, Zipf 0.99, a TTL of one hour, a size limit and statistics. Loaders map an
int64 to a 48-byte struct. In a timed row, Result is the median of the per-round ratios of Seawall's throughput to
otter's, with its quartiles; a peer's cell has its median throughput and Seawall's ratio to it. xsync.Map, which has no
expiry or eviction, is the ceiling.`

func cacheWorkTable(s settings) table {
	var (
		bounded   = []contender[stringCache]{seawallStrings, otterStrings, theineStrings, ristrettoStrings, sturdycStrings}
		onHeap    = append(slices.Clip(bounded), xsyncStrings)
		all       = append(slices.Clip(onHeap), fastcacheStrings)
		maps      = []contender[stringCache]{seawallMap, otterStrings, xsyncStrings}
		loaders   = []contender[loader]{seawallLoader, otterLoader, theineLoader, sturdycLoader}
		hitters   = append(slices.Clip(loaders), xsyncLoader)
		twice     = timesFaster(2, otterName)
		forRecord = against(otterName)
		rows      []row
	)
	for i, keys := range []int{s.FewKeys, s.ManyKeys} {
		hit := timesFaster([]float64{2, 1.5}[i], otterName)
		add := func(name string, t target, entrants []entrant) {
			rows = append(rows, row{fmt.Sprintf("%s, %s keys", name, commas(keys)), entrants, "%.2fM/s", t})
		}
		add("Loader hit", hit, timed(hitters, loaderHits(keys)))
		add("Get", hit, timed(all, stringWork{keys: keys}.prepare))
		add("75% Get, 25% Set", twice, timed(all, stringWork{keys: keys, writeShare: 0.25}.prepare))
		add("Overwriting Set", twice, timed(all, stringWork{keys: keys, writeShare: 1}.prepare))
		add("Get, set on a miss, room for a tenth", twice, timed(bounded, stringWork{keys: keys, evicting: true}.prepare))
		add("Loader miss", timesFaster(1, otterName), timed(loaders, loaderMisses(keys)))
		add("Set of a value that exists already", forRecord, timed(all, stringWork{keys: keys, writeShare: 1, held: true}.prepare))
		add("Map.Get", forRecord, timed(maps, stringWork{keys: keys}.prepare))
		add("Map.Set", forRecord, timed(maps, stringWork{keys: keys, writeShare: 1}.prepare))
	}

	none := between("0", 0, 0.001) // the runtime allocates now and then
	gets := stringWork{keys: s.FewKeys}.prepare
	entries := commas(s.ManyKeys)
	rows = append(rows,
		row{"Allocations per hit, Get", measured(all, allocations(gets)), "%.2f", none},
		row{"Allocations per hit, Map.Get", measured(maps, allocations(gets)), "%.2f", none},
		row{"Allocations per hit, loader", measured(hitters, allocations(loaderHits(s.FewKeys))), "%.2f", none},
		row{"Bytes per entry beyond key and value, " + entries + " strings", measured(onHeap, overhead(s.ManyKeys)), "%.1f", between("60 or fewer", 0, 60)},
		row{"Bytes per entry beyond key and value, " + entries + " in a Map", measured(maps, overhead(s.ManyKeys)), "%.1f", target{text: "none"}},
	)
	for _, limit := range s.MemoryLimits {
		add := func(kind string, entrants []entrant) {
			name := fmt.Sprintf("Live heap under a MaxMemory of %d MiB, %s", limit>>20, kind)
			rows = append(rows, row{name, entrants, "%.1f%%", between("90% to 110%", 90, 110)})
		}
		add("strings", measured(all[:1], heapShare[stringCache](limit)))
		add("Map", measured(maps[:1], heapShare[stringCache](limit)))
		add("loader", measured(loaders[:1], heapShare[loader](limit)))
	}
	return table{title: "Cache work, against otter", legend: cacheWorkLegend, rows: rows}
}

func timed[C any](contenders []contender[C], prepare func(contender[C]) ([]step, error)) (entrants []entrant) {
	for _, c := range contenders {
		entrants = append(entrants, entrant{name: c.name, prepare: func() ([]step, error) { return prepare(c) }})
	}
	return entrants
}

func measured[C any](contenders []contender[C], measure func(contender[C]) (float64, error)) (entrants []entrant) {
	for _, c := range contenders {
		entrants = append(entrants, entrant{name: c.name, measure: func() (float64, error) { return measure(c) }})
	}
	return entrants
}

// A filler is a cache that can be given its first n keys.
type filler interface{ fill(n int) error }

func openFilled[C filler](c contender[C], r room, n int) (C, error) {
	cache, err := c.open(r)
	if err != nil {
		return cache, err
	}
	return cache, cache.fill(n)
}

// roomFor holds every key, with slack for the peers whose limit is per shard.
func roomFor(keys int) room { return room{limit: keys + keys/4, expected: keys} }

// stringWork is reads and writes of Zipf-distributed keys, mixed per operation.
type stringWork struct {
	keys       int
	writeShare float64
	// evicting leaves room for a tenth of the keys.
	evicting bool
	// held makes every write store one string that exists already. That is the best case for a cache that keeps the
	// caller's pointer: it allocates no value and has none to collect, while Seawall still copies.
	held bool
}

func (w stringWork) prepare(c contender[stringCache]) ([]step, error) {
	r := roomFor(w.keys)
	if w.evicting {
		r = room{limit: w.keys / 10, expected: w.keys / 10}
	}
	cache, err := openFilled(c, r, r.expected)
	if err != nil {
		return nil, err
	}
	s := newScript(zipfTape(w.keys), w.writeShare)
	if w.held {
		s.held = s.value(s.key(0))
	}
	if w.evicting { // let the policy learn which keys are hot
		err = cache.run(s.slice(len(s.writes)/2, len(s.writes))).err()
	}
	return cycle(len(s.writes), func(from, to int) tally { return cache.run(s.slice(from, to)) }), err
}

func loaderHits(keys int) func(contender[loader]) ([]step, error) {
	return func(c contender[loader]) ([]step, error) {
		l, err := openFilled(c, roomFor(keys), keys)
		tape := zipfTape(keys)
		return cycle(len(tape), func(from, to int) tally { return l.run(context.Background(), tape[from:to]) }), err
	}
}

// loaderMisses asks a full cache for ids that it has never seen, so each operation loads, stores and evicts.
func loaderMisses(keys int) func(contender[loader]) ([]step, error) {
	return func(c contender[loader]) ([]step, error) {
		l, err := openFilled(c, room{limit: keys, expected: keys}, keys)
		steps := make([]step, goroutines)
		for g := range steps {
			next, ids := int64(keys+g), make([]int64, batchSize)
			steps[g] = func() tally {
				for i := range ids {
					ids[i] = next + int64(i)*goroutines
				}
				next += batchSize * goroutines
				// A server's request can be cancelled. With context.Background a cache could skip the work of
				// letting a caller leave early.
				ctx, cancel := context.WithCancel(context.Background())
				defer cancel()
				return l.run(ctx, ids)
			}
		}
		return steps, err
	}
}

// allocations counts those of the whole process, so a cache's background work is included.
func allocations[C any](prepare func(contender[C]) ([]step, error)) func(contender[C]) (float64, error) {
	return func(c contender[C]) (float64, error) {
		steps, err := prepare(c)
		if err != nil {
			return 0, err
		}
		var before, after runtime.MemStats
		var total tally
		runtime.ReadMemStats(&before)
		for range 400 {
			total.add(steps[0]())
		}
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs-before.Mallocs) / float64(total.Ops), total.err()
	}
}

// heapOf returns the live heap that a cache holds once it has been given n keys.
func heapOf[C filler](c contender[C], r room, n int) (float64, error) {
	before := liveHeap()
	cache, err := openFilled(c, r, n)
	after := liveHeap()
	runtime.KeepAlive(cache)
	return after - before, err
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // a sync.Pool's contents survive one collection
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

func overhead(keys int) func(contender[stringCache]) (float64, error) {
	return func(c contender[stringCache]) (float64, error) {
		// Slack would be paid for in the peers' sketches. Only sturdyc needs it, to keep every key.
		r := room{limit: keys}
		if c.name == sturdycName {
			r = roomFor(keys)
		}
		heap, err := heapOf(c, r, keys)
		return heap/float64(keys) - keySize - valueSize, err
	}
}

// heapShare writes several times what fits, and gives the live heap as a percentage of the limit.
func heapShare[C filler](limit int64) func(contender[C]) (float64, error) {
	return func(c contender[C]) (float64, error) {
		heap, err := heapOf(c, room{maxMemory: limit}, int(limit/40))
		return 100 * heap / float64(limit), err
	}
}
