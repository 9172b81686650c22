package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

const costsLegend = `Lower is better, and each figure is from one run. Latency is of single calls, with a reading of the clock, while two
goroutines play 75% Get and 25% Set back to back, four operations for each key; a read that misses includes its Set. otter has
no log. A collection is the CPU time of a forced one, the median of five. Opening is the mean of 100, with a limit of 10,000 keys,
and an otter cache stands for each of Seawall's three things. Idle figures are for one of 100 caches that each have 100 entries
with a TTL, over two seconds. CPU time needs a Unix system, and a wake-up is a voluntary context switch.`

func costsTable(s settings) table {
	logged := s.loggedStrings()
	keys := commas(s.ManyKeys)
	return batchTable("Latency and standing costs", costsLegend, 1,
		latencies(keys+" keys", seawallStrings, s.ManyKeys, roomFor(s.ManyKeys)),
		latencies(keys+" keys and the log", logged, s.ManyKeys, roomFor(s.ManyKeys)),
		latencies("room for a tenth of "+keys+" keys", seawallStrings, s.ManyKeys, room{limit: s.ManyKeys / 10, expected: s.ManyKeys / 10}),
		collection(keys+" strings", seawallStrings, otterStrings, s.ManyKeys),
		collection(keys+" strings in a Map", seawallMap, otterStrings, s.ManyKeys),
		collection(keys+" structs in a loader", seawallLoader, otterLoader, s.ManyKeys),
		opening(s, "cache", func(*seawall.Cache, string) (any, error) { return openSeawall(room{limit: s.FewKeys}) }),
		opening(s, "map", func(c *seawall.Cache, name string) (any, error) {
			return seawall.NewMap(c, seawall.MapConfig[int64, record]{Name: name})
		}),
		opening(s, "loader", func(c *seawall.Cache, name string) (any, error) {
			return guard.New(c, guard.Config[int64, record]{Name: name, Load: instantSource, TTL: ttl})
		}),
		idle(s, "cache", seawallStrings, otterStrings),
		idle(s, "cache with a directory", logged, otterStrings),
		idle(s, "loader", seawallLoader, otterLoader),
	)
}

// A cost names one of the figures of a run.
type cost struct{ name, format string }

// costs has a row for each figure that the entrants' one run gives.
func costs(subject string, ours, theirs func() ([]float64, error), all ...cost) (b batch) {
	ours, theirs = sync.OnceValues(ours), sync.OnceValues(theirs)
	for i, c := range all {
		figure := func(run func() ([]float64, error)) func() (float64, error) {
			return func() (float64, error) {
				figures, err := run()
				if err != nil {
					return 0, err
				}
				return figures[i], nil
			}
		}
		entrants := []entrant{{name: seawallName, measure: figure(ours)}, {name: otterName, measure: figure(theirs)}}
		b.rows = append(b.rows, row{c.name + ", " + subject, entrants, c.format, against(otterName)})
	}
	return b
}

func with[C any](c contender[C], run func(contender[C]) ([]float64, error)) func() ([]float64, error) {
	return func() ([]float64, error) { return run(c) }
}

func latencies(subject string, ours contender[stringCache], keys int, r room) batch {
	percentiles := []float64{99, 99.9, 99.99}
	var all []cost
	for _, call := range []string{"Get", "Set"} {
		for _, p := range percentiles {
			all = append(all, cost{fmt.Sprintf("p%g of %s", p, call), "%.1f µs"})
		}
	}
	run := func(c contender[stringCache]) (figures []float64, err error) {
		cache, err := openFilled(c, r, r.expected)
		if err != nil {
			return nil, err
		}
		s := newScript(zipfTape(keys), 0.25)
		waits, steps := make([]float32, len(s.writes)), make([]step, goroutines)
		for g := range steps {
			steps[g] = func() (t tally) {
				start, last := time.Now(), time.Duration(0)
				for i := g * len(waits) / goroutines; i < (g+1)*len(waits)/goroutines; i++ {
					t.add(cache.run(s.slice(i, i+1)))
					now := time.Since(start)
					if waits[i], last = float32(now-last+1)/1e3, now; s.writes[i] {
						waits[i] *= -1 // so that sorting parts the writes from the reads
					}
				}
				return t
			}
		}
		runtime.GC()
		err = runSlice(steps, 0).Tally.err()
		slices.Sort(waits)
		writes, _ := slices.BinarySearch(waits, 0)
		for _, p := range percentiles {
			figures = append(figures, float64(waits[writes+int(p/100*float64(len(waits)-writes))]))
		}
		for _, p := range percentiles {
			figures = append(figures, -float64(waits[int((1-p/100)*float64(writes))]))
		}
		return figures, err
	}
	return costs(subject, with(ours, run), with(otterStrings, run), all...)
}

func collection[C filler](subject string, ours, theirs contender[C], keys int) batch {
	run := func(c contender[C]) ([]float64, error) {
		cache, err := openFilled(c, roomFor(keys), keys)
		var times []float64
		runtime.GC()
		for range fewRounds {
			before, _ := processUsage()
			runtime.GC()
			after, _ := processUsage()
			times = append(times, (after-before).Seconds()*1e3)
		}
		runtime.KeepAlive(cache)
		return []float64{quantile(times, 0.5)}, err
	}
	return costs(subject, with(ours, run), with(theirs, run), cost{"CPU of a collection", "%.1f ms"})
}

const cachesAtOnce = 100

func opening(s settings, thing string, open func(parent *seawall.Cache, name string) (any, error)) batch {
	run := func(open func(id int64) (any, error)) ([]float64, error) {
		kept := make([]any, cachesAtOnce)
		before, start := liveHeap(), time.Now()
		err := forIDs(cachesAtOnce, func(id int64) (err error) {
			kept[id], err = open(id)
			return err
		})
		took, bytes := time.Since(start), liveHeap()-before
		runtime.KeepAlive(kept)
		return []float64{took.Seconds() * 1e6 / cachesAtOnce, bytes / 1024 / cachesAtOnce}, err
	}
	return costs("an empty "+thing, func() ([]float64, error) {
		parent, err := openSeawall(room{limit: s.FewKeys})
		if err != nil {
			return nil, err
		}
		return run(func(id int64) (any, error) { return open(parent, keyOf(int(id))) })
	}, func() ([]float64, error) {
		return run(func(int64) (any, error) { return openOtter[int64, record](room{limit: s.FewKeys}) })
	}, cost{"Time to open", "%.1f µs"}, cost{"Live heap", "%.1f KiB"})
}

func idle[C filler](s settings, thing string, ours, theirs contender[C]) batch {
	run := func(c contender[C]) ([]float64, error) {
		caches := make([]C, min(cachesAtOnce, s.FewKeys/10))
		err := forIDs(len(caches), func(id int64) (err error) {
			caches[id], err = openFilled(c, room{limit: s.FewKeys}, 100)
			return err
		})
		debug.FreeOSMemory()     // or the runtime would, meanwhile
		time.Sleep(60 * s.Slice) // past the sync of the last write
		cpu, wakeUps := processUsage()
		time.Sleep(100 * s.Slice)
		laterCPU, laterWakeUps := processUsage()
		runtime.KeepAlive(caches)
		seconds := float64(len(caches)) * (100 * s.Slice).Seconds()
		return []float64{(laterCPU - cpu).Seconds() * 1e6 / seconds, (laterWakeUps - wakeUps) / seconds}, err
	}
	return costs("an idle "+thing, with(ours, run), with(theirs, run), cost{"CPU", "%.1f µs/s"}, cost{"Wake-ups", "%.2f/s"})
}
