package guard

import (
	"math"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// An item is a cached value. Its times are Unix milliseconds:
//
//	born          due                  stale             the entry's deadline
//	 |-- a hit ----|-- a hit; reloads --|---- a backup ----|
type item[V any] struct {
	due   int64
	value V
	born  int64
	retry retry // the one field that changes; only used under the stripe's lock
}

// A retry is the time before which a key is not loaded again, with the count of its failures in the low bits.
type retry int64

const (
	noRetry     retry = math.MinInt64
	failureBits retry = 7
)

func (r retry) allows(now int64) bool { return now >= int64(r&^failureBits) }

// next returns the state after one more failure.
func (r retry) next(now int64) retry {
	failures := r & failureBits
	return retry(now+backOff(int(failures)).Milliseconds())&^failureBits | min(failures+1, failureBits)
}

// backOff is the pause after a failure that follows so many others.
func backOff(failures int) time.Duration {
	const first, doublings, spread = time.Second, 5, 0.25
	return expire.Jitter(first<<min(failures, doublings), spread)
}

// staleAt returns when the entry's lifetime ends and its backup time begins.
func (l *Loader[K, V]) staleAt(e *store.Entry[K, item[V]]) int64 {
	return e.Deadline() - l.config.Backup.Milliseconds()
}

func (l *Loader[K, V]) lifetime(ttl time.Duration) int64 {
	return store.Millis(expire.Jitter(ttl, l.config.Jitter))
}

// size runs the user's Size under a stripe's lock, so a panic must end here. It makes the value too large to store.
func (l *Loader[K, V]) size(it *item[V]) (size int64) {
	defer func() {
		if recovered := recover(); recovered != nil {
			l.store.Logger().Error("seawall: a value was not cached", "loader", l.config.Name, "error", crashError("Size", recovered))
			size = math.MaxInt64
		}
	}()
	return l.config.Size(it.value)
}

// marked reports whether the key is remembered as not found.
func (l *Loader[K, V]) marked(key K, now int64) bool {
	m := l.markers.Find(l.markers.Hash(key), key)
	if m == nil || now >= m.Deadline() {
		return false
	}
	l.markers.Hit(m)
	return true
}

// The functions below need the key's stripe locked.

// keep caches a value. If it does not fit, the one it was to replace goes all the same.
func (l *Loader[K, V]) keep(hash uint64, key K, value V, now int64) error {
	life := l.lifetime(l.config.TTL)
	it := item[V]{due: now + life, value: value, born: now, retry: noRetry}
	if l.config.Refresh > 0 {
		it.due = now + int64(float64(life)*l.config.Refresh)
	}
	if err := l.values.Put(hash, key, it, now+life+l.config.Backup.Milliseconds()); err != nil {
		_ = l.erase(hash, key) // fails only when the tables are closed, and then so did Put
		return err
	}
	return l.unmark(key)
}

// keepAbsent records that the source does not have the key.
func (l *Loader[K, V]) keepAbsent(hash uint64, key K, now int64) error {
	if _, err := l.values.Delete(hash, key); err != nil || l.config.NullTTL == 0 {
		return err
	}
	return l.markers.Put(l.markers.Hash(key), key, struct{}{}, now+l.lifetime(l.config.NullTTL))
}

// postpone delays the next load of a key that still has a value to answer with.
func (l *Loader[K, V]) postpone(hash uint64, key K, now int64) {
	if e := l.values.Find(hash, key); e != nil {
		e.Value.retry = e.Value.retry.next(now)
	}
}

func (l *Loader[K, V]) erase(hash uint64, key K) error {
	if _, err := l.values.Delete(hash, key); err != nil {
		return err
	}
	return l.unmark(key)
}

func (l *Loader[K, V]) unmark(key K) (err error) {
	if hash := l.markers.Hash(key); l.markers.Find(hash, key) != nil {
		_, err = l.markers.Delete(hash, key)
	}
	return err
}
