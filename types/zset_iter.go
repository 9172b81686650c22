package types

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/zset"
)

// ZRangeAll iterates over a span in order, and yields nothing if the key is missing. The loop's body may use the cache.
//
// The span's first and last members are settled when the loop begins. The members between them are read a few dozen at
// a time, so one that stays there with its score comes exactly once, and one that changes meanwhile may come with its
// old score, its new one, both or neither. An error is the last element.
func (c Commands) ZRangeAll(key string, span ZSpan) iter.Seq2[Z, error] {
	return func(yield func(Z, error) bool) {
		w := zsetWalk{span: span}
		yieldPages(yield, func() ([]Z, bool, error) {
			batch, err := w.next(c, key)
			return batch, len(batch) == zsetBatch, err
		})
	}
}

const zsetBatch = 64

// A zsetWalk keeps its place by member and score, since ranks shift.
type zsetWalk struct {
	span          ZSpan
	latest, final Z
	given         int64
}

func (w *zsetWalk) next(c Commands, key string) (batch []Z, err error) {
	if err := w.span.check(); err != nil {
		return nil, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.SortedSet, keyspace.Read); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	z, reverse := zset.Of(&k.Cell), w.span.reverse
	z.Lend()
	from, to := w.rest(z)
	n := int64(min(to-from, zsetBatch))
	if w.span.limited {
		n = min(n, w.span.count-w.given)
	}
	if n <= 0 {
		return nil, nil
	}
	first, last := from, to-1
	if reverse {
		first, last = to-int(n), from
	}
	if w.given == 0 {
		w.final = zsetAt(z, last)
	}
	batch = zsetViews(z, first, first+int(n), reverse)
	w.latest, w.given = batch[n-1], w.given+n
	return batch, nil
}

// rest returns the ranks that are still to come.
func (w *zsetWalk) rest(z zset.ZSet) (from, to int) {
	through := func(p Z) int { return z.CountThrough(p.Member, p.Score) }
	before := func(p Z) int {
		if z.Find(p.Member).Holds(p.Score) {
			return through(p) - 1
		}
		return through(p)
	}
	switch {
	case w.given == 0:
		return w.span.ranks(z)
	case w.span.reverse:
		return before(w.final), before(w.latest)
	}
	return through(w.latest), through(w.final)
}
