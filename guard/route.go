package guard

import (
	"context"

	"github.com/seawall/seawall/internal/store"
)

// A reading is one read of one or more keys, from the point at which it may need the source.
type reading[K comparable, V any] struct {
	loader       *Loader[K, V]
	ctx          context.Context
	reader       *job // the load that is reading, if any
	began, epoch int64
	many         bool // it puts its flights in batches of its own
	uncounted    bool // its keys were counted already, or are no reads
	scouting     bool // it asks the shared tier for its keys together, although it must load them singly
	fetching     bool
	fetchOptions

	batch *call[K, V] // has room, and is held until flush
	ready *call[K, V] // to be opened once the stripe is unlocked
	full  *call[K, V] // a gathered batch, to be released once the stripe is unlocked
}

func (l *Loader[K, V]) newReading(ctx context.Context, now int64) reading[K, V] {
	return reading[K, V]{loader: l, ctx: ctx, reader: jobOf(ctx), began: now, epoch: l.tagging.current()}
}

// A ticket is what answers for a key: a flight that was joined, with the entry as its backup if there is one; else the
// error; else the entry.
type ticket[K comparable, V any] struct {
	flight   *flight[K, V]
	entry    *store.Entry[K, item[V]]
	err      error
	launched bool // by this read
	missed   bool // the key had no fresh value or marker
}

// owns reports whether the ticket is that of the one read that launched its call.
func (t *ticket[K, V]) owns() bool { return t.launched && !t.flight.call.batch }

// ended returns a channel from which one receive succeeds once the ticket's call is over.
func (t *ticket[K, V]) ended() <-chan struct{} {
	if t.owns() {
		return t.flight.call.bell
	}
	return t.flight.call.ctx.Done()
}

// discard ends the use of the ticket and its flight.
func (t *ticket[K, V]) discard() {
	if t.owns() {
		t.flight.call.letGo()
	}
}

// claim finds or starts what answers for a key. If alone, a running flight is replaced by one that is in no batch.
func (r *reading[K, V]) claim(hash uint64, key K, alone bool) ticket[K, V] {
	t := r.route(r.ctx.Err(), hash, key, alone)
	ready, full := r.ready, r.full
	r.ready, r.full = nil, nil
	if full != nil {
		defer full.release()
	}
	if ready != nil {
		ready.open(r.ctx)
	}
	return t
}

// flush sends off the batch that is being filled.
func (r *reading[K, V]) flush() {
	if c := r.batch; c != nil {
		r.batch = nil
		c.open(r.ctx)
	}
}

// route looks at the tables again under the stripe's lock, since a flight may have landed after the caller looked.
// cancelled is the error of the caller's context.
func (r *reading[K, V]) route(cancelled error, hash uint64, key K, alone bool) ticket[K, V] {
	l := r.loader
	s := l.lock(hash)
	defer s.mu.Unlock()
	if l.closed.Load() {
		return ticket[K, V]{err: ErrClosed}
	}
	counted := !r.uncounted && !alone
	e, now := l.live(hash, key)
	switch {
	case r.force:
	case e == nil:
		if m := l.marker(key, now); m != nil {
			if counted {
				l.markers.Hit(m)
			}
			return ticket[K, V]{err: errAbsent}
		}
	case now < e.Value.due, now < e.Value.stale && !r.fetching:
		if counted {
			l.values.Hit(e)
		}
		if now >= e.Value.due && e.Value.retry.allows(now) && s.joinable.get(key) == nil {
			r.launch(hash, key, e, now, interest{refresh: true}, false)
		}
		return ticket[K, V]{entry: e}
	}

	if counted {
		l.noteRead(key, l.values.Misses().Inc())
	}
	if cancelled != nil {
		return ticket[K, V]{err: cancelled, missed: true}
	}
	in, backup := r.interest(), e
	if r.fetching {
		backup = nil
	}
	f := s.joinable.get(key)
	switch {
	case f != nil && !alone && f.call.join(in):
		f.call.retain()
		if counted {
			l.counts.shared.Add(1)
		}
		return ticket[K, V]{flight: f, entry: backup, missed: true}
	case f != nil:
		s.detach(f)
	case backup != nil && (!e.Value.retry.allows(now) || r.impatient()):
		return ticket[K, V]{entry: backup, missed: true}
	}
	return ticket[K, V]{flight: r.launch(hash, key, e, now, in, alone), entry: backup, launched: true, missed: true}
}

func (r *reading[K, V]) interest() interest {
	switch {
	case r.reader != nil:
		return interest{rank: needed, reader: r.reader}
	case r.fetching:
		return interest{rank: background}
	}
	return interest{rank: caller}
}

// impatient reports whether a batch read has taken so long that it would not wait for a key with a backup. To start
// loads for all of those would fill the queue.
func (r *reading[K, V]) impatient() bool {
	return r.many && r.loader.config.BackupAfter > 0 && r.loader.patience(r.began) <= 0
}

// launch starts a flight, in the call where it belongs. old is the key's live entry, or nil.
func (r *reading[K, V]) launch(hash uint64, key K, old *store.Entry[K, item[V]], now int64, in interest, alone bool) *flight[K, V] {
	l := r.loader
	reload := old != nil && l.config.Reload != nil
	switch {
	case alone, reload, l.config.LoadMany == nil && (!r.scouting || in.refresh), !r.many && l.config.BatchWait == 0:
		r.ready = l.newCall(now, false)
		r.ready.spread = r.spread
		if reload {
			r.ready.first.old = old
		}
		if r.ready.bell == nil && !in.refresh {
			r.ready.bell = make(chan struct{}, 1)
		}
		return r.ready.launch(hash, key, in)
	case !r.many:
		return r.gather(hash, key, now, in)
	case r.batch == nil:
		r.batch = l.newCall(now, true)
		r.batch.spread, r.batch.scout = r.spread, r.scouting
	}
	f := r.batch.launch(hash, key, in)
	if r.batch.size == l.config.MaxBatch {
		r.ready, r.batch = r.batch, nil
	}
	return f
}
