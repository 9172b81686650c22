// Package hot finds the most used keys, and their rates, from a sample of the uses and in a fixed space.
package hot

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	period = 256 // uses for each sample
	// A sample's weight falls by a factor of e in memory milliseconds.
	memory = 20_000.0

	buckets, ways = 32, 8

	// After crowd samples within window milliseconds, only one in thinning is taken for the next calm milliseconds.
	crowd, window, thinning, calm = 1024, 100, 16, 1000
)

// Sampled reports whether the nth use should be given to [Sketch.Add]. The fractional parts of n²/φ are spread evenly
// along every arithmetic progression, so no periodic pattern of use is favoured or missed.
func Sampled(n int64) bool { return uint64(n*n)*0x9e3779b97f4a7c15 < (1<<64)/period }

// Sketch keeps the keys with the most samples lately. It is safe for concurrent use. Times are Unix milliseconds.
//
// Each bucket is a Space-Saving summary: a new key takes the lightest slot and its weight, so a key with over an eighth
// of its bucket's weight is never displaced. Instead of old weights shrinking, new samples weigh more.
type Sketch[K comparable] struct {
	seed maphash.Seed
	born int64

	// At a high rate, far fewer samples tell as much, and each costs cache lines that other processors want.
	thinUntil atomic.Int64
	_         [64]byte

	mu    sync.Mutex
	burst int // samples in this window
	now   int64
	unit  float64            // the weight of a sample taken now
	slots [buckets][]slot[K] // each is made at its first sample
}

type slot[K comparable] struct {
	weight    float64
	inherited float64 // the part of weight that was other keys'
	key       K
}

// New returns an empty sketch.
func New[K comparable](now int64) *Sketch[K] {
	s := &Sketch[K]{seed: maphash.MakeSeed(), born: now, now: now, unit: 1}
	s.thinUntil.Store(now)
	return s
}

// Add records a sampled use of key, which it may keep.
func (s *Sketch[K]) Add(key K, now int64) {
	samples := 1
	if now < s.thinUntil.Load() {
		if samples = thinning; rand.Uint32()%thinning != 0 {
			return
		}
	}
	i := maphash.Comparable(s.seed, key) % buckets
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[i] == nil {
		s.slots[i] = make([]slot[K], ways)
	}
	bucket := s.slots[i]
	s.advance(now)
	if s.burst++; s.burst == crowd {
		s.thinUntil.Store(now + calm)
	}
	weight := s.unit * float64(samples)
	lightest := &bucket[0]
	for i := range bucket {
		if bucket[i].key == key {
			bucket[i].weight += weight
			return
		}
		if bucket[i].weight < lightest.weight {
			lightest = &bucket[i]
		}
	}
	*lightest = slot[K]{lightest.weight + weight, lightest.weight, key}
}

func (s *Sketch[K]) advance(now int64) {
	const heaviest = 1e9
	if now <= s.now {
		return
	}
	if now/window != s.now/window {
		s.burst = 0
	}
	s.unit *= math.Exp(float64(now-s.now) / memory)
	if s.now = now; s.unit < heaviest {
		return
	}
	for b := range s.slots {
		for i := range s.slots[b] {
			s.slots[b][i].weight /= s.unit
			s.slots[b][i].inherited /= s.unit
		}
	}
	s.unit = 1
}

// Rate is a key's estimated uses a second.
type Rate[K comparable] struct {
	Key       K
	PerSecond float64
}

// Top returns up to n keys, the most used first. It leaves out those that one sample could explain.
func (s *Sketch[K]) Top(n int, now int64) []Rate[K] {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance(now)
	// A young sketch has seen less than its memory. Under a second, a few samples would make a wild rate.
	seconds := max(1, -math.Expm1(-float64(s.now-s.born)/memory)*memory/1000)
	var top []Rate[K]
	for _, bucket := range s.slots {
		for i := range bucket {
			samples := (bucket[i].weight - bucket[i].inherited) / s.unit
			rate := Rate[K]{PerSecond: samples * period / seconds}
			if samples <= 1.5 || n <= 0 || len(top) == n && rate.PerSecond <= top[n-1].PerSecond {
				continue
			}
			rate.Key = bucket[i].key
			at, _ := slices.BinarySearchFunc(top, rate, func(a, b Rate[K]) int { return cmp.Compare(b.PerSecond, a.PerSecond) })
			top = slices.Insert(top[:min(len(top), n-1)], at, rate)
		}
	}
	return top
}
