package monitor

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/store"
)

const (
	sampleEvery = 2 * time.Second
	historySpan = 5 * time.Minute  // of the charts
	loaderSpan  = time.Minute      // of each loader's bar
	recentSpan  = 10 * time.Second // of the rates and the notices
)

// traffic is counts that only grow, or what they grew by.
type traffic struct{ requests, hits, loads, evictions, expiries int64 }

func (t traffic) plus(u traffic) traffic {
	return traffic{t.requests + u.requests, t.hits + u.hits, t.loads + u.loads, t.evictions + u.evictions, t.expiries + u.expiries}
}

// since takes a count that went back, because it was reset, to have stood still.
func (t traffic) since(u traffic) traffic {
	return traffic{
		max(0, t.requests-u.requests), max(0, t.hits-u.hits), max(0, t.loads-u.loads),
		max(0, t.evictions-u.evictions), max(0, t.expiries-u.expiries),
	}
}

// A reading is a cache's counts at one time.
type reading struct {
	at      time.Time
	memory  int64
	direct  traffic // requests to the keyspace and the maps, and all evictions and expiries
	loaders map[string]loaderReading
}

type loaderReading struct {
	traffic
	ends ends
}

// A step is what happened between two readings, or over several steps.
type step struct {
	end    time.Time
	length time.Duration
	memory int64
	traffic
	loaders map[string]ends // dropped after loaderSpan
}

// A point is a step as rates a second.
type point struct {
	At                                         time.Time
	Requests, Hits, Loads, Evictions, Expiries float64
	Memory                                     int64
}

func (s step) point() point {
	rate := func(n int64) float64 { return ratio(float64(n), s.length.Seconds()) }
	return point{s.end, rate(s.requests), rate(s.hits), rate(s.loads), rate(s.evictions), rate(s.expiries), s.memory}
}

func (p point) hitRatio() float64 {
	if p.Requests == 0 {
		return math.NaN()
	}
	return min(1, p.Hits/p.Requests)
}

// A history samples one cache until that is closed. It has no goroutine between samples.
type history struct {
	cache *seawall.Cache
	store *store.Store
	last  reading // only the alarm uses it, once that is set

	mu    sync.Mutex
	steps []step // oldest first
}

func (h *history) start() {
	alarm := due.NewAlarm(h.store.Clock(), h.store.Now, h.sample)
	// Close must not wait here for a sample, which may be waiting for a script that Close has yet to kill.
	if _, err := h.store.OnClose(func() { go alarm.Stop() }); err == nil {
		alarm.Set(h.sample())
	}
}

func (h *history) now() time.Time { return time.UnixMilli(h.store.Now()).UTC() }

// sample adds a step, and returns when the next one is due.
func (h *history) sample() int64 {
	stats, err := h.cache.Stats()
	if err != nil { // the cache is closing, or a transaction has moved a manual clock
		return h.now().Add(sampleEvery).UnixMilli()
	}
	r := newReading(h.now(), stats, guard.Inspect(h.cache).Loaders)
	if h.last.loaders != nil {
		h.add(r.since(h.last))
	}
	h.last = r
	return r.at.Add(sampleEvery).UnixMilli()
}

func newReading(at time.Time, stats seawall.Stats, loaders []guard.LoaderReport) reading {
	reads := func(c seawall.Counts) traffic { return traffic{requests: c.Hits + c.Misses, hits: c.Hits} }
	r := reading{at, stats.Memory, reads(stats.Keys), make(map[string]loaderReading, len(loaders))}
	r.direct.evictions, r.direct.expiries = stats.Evictions, stats.Expiries
	for _, m := range stats.Maps {
		r.direct = r.direct.plus(reads(m))
	}
	for _, l := range loaders {
		r.loaders[l.Name] = loaderReading{traffic{requests: l.Requests(), hits: l.Hits, loads: l.Loads}, endsOf(l.Stats)}
	}
	return r
}

func (r reading) since(last reading) step {
	s := step{r.at, r.at.Sub(last.at), r.memory, r.direct.since(last.direct), map[string]ends{}}
	for name, l := range r.loaders {
		before := last.loaders[name]
		if l.requests < before.requests { // a new loader has taken the name
			before = loaderReading{}
		}
		s.traffic = s.plus(l.since(before.traffic))
		if l.ends != before.ends {
			s.loaders[name] = l.ends.since(before.ends)
		}
	}
	return s
}

func (h *history) add(s step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps = append(h.steps, s)
	// The count bounds the history even under a clock that goes back.
	h.steps = slices.Delete(h.steps, 0, max(0, len(h.steps)-int(historySpan/sampleEvery)))
	if old := len(h.steps) - 1 - int(loaderSpan/sampleEvery); old >= 0 {
		h.steps[old].loaders = nil
	}
}

// within returns the steps that ended in the span up to now.
func (h *history) within(span time.Duration, now time.Time) []step {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.steps), func(s step) bool { return s.end.After(now) || now.Sub(s.end) >= span })
}

// total returns those steps as one.
func (h *history) total(span time.Duration, now time.Time) step {
	sum := step{end: now, loaders: map[string]ends{}}
	for _, s := range h.within(span, now) {
		sum.length, sum.memory, sum.traffic = sum.length+s.length, s.memory, sum.plus(s.traffic)
		for name, e := range s.loaders {
			sum.loaders[name] = sum.loaders[name].plus(e)
		}
	}
	return sum
}
