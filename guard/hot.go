package guard

import "github.com/seawall/seawall/internal/hot"

// HotKey is a key and an estimate of how often it is read.
type HotKey[K comparable] struct {
	Key       K
	PerSecond float64
}

// HotKeys returns up to n of the keys that were read most over the last 20 s or so, the hottest first, whether the
// reads were hits, misses or of absent keys. One read in 256 is sampled (fewer above some millions a second) and at
// most 256 keys are tracked, so a key needs some 50 reads a second to show reliably.
func (l *Loader[K, V]) HotKeys(n int) []HotKey[K] {
	top := l.hot.Top(n, l.store.Now())
	keys := make([]HotKey[K], len(top))
	for i, rate := range top {
		keys[i] = HotKey[K](rate)
	}
	return keys
}

// noteRead is told of a read that was no hit, and of the result of counting it. The tables sample their own hits.
func (l *Loader[K, V]) noteRead(key K, count int64) {
	if hot.Sampled(count) {
		l.sample(key)
	}
}

func (l *Loader[K, V]) sample(key K) {
	l.hot.Add(key, l.store.Now())
	l.lookout.wake()
}
