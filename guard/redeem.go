package guard

import "github.com/seawall/seawall/internal/store"

// redeem fills in the answer that a ticket stands for. It is not done if the key must be claimed again.
func (r *reading[K, V]) redeem(t *ticket[K, V], result *Result[V]) (done bool, err error) {
	missed, launched := t.missed, t.launched
	done, err = r.resolve(t, result)
	if done && (missed || r.uncounted) { // only a miss claims its key again
		r.loader.counts.ends.count(result.Origin, launched, err)
	}
	if err != nil {
		result.Origin = ""
	}
	return done, err
}

// resolve is redeem without the counting. It also tells the origin of a not-found.
func (r *reading[K, V]) resolve(t *ticket[K, V], result *Result[V]) (done bool, err error) {
	l := r.loader
	r.depend(t)
	f, e := t.flight, t.entry
	if f == nil {
		err = t.err
	} else {
		e, err = r.await(t)
	}
	switch {
	case err != nil:
		return true, err
	case e != nil:
		*result = l.answer(r.ctx, e, l.store.Now())
		return true, nil
	case f.fate == putOff:
		return false, nil
	case f.fate == withCall && f.call.err != nil:
		*result, err = l.rescue(r.ctx, f)
		return true, err
	case r.began >= f.until, f.overtaken && r.epoch > f.call.epoch:
		// Which tags a flight has is known only now, so this read could not be kept from joining it.
		return false, nil
	case f.fate == taken:
		result.Origin = FromTier
	case f.call.degraded.Load():
		result.Origin = l.degrade(r.ctx)
	default:
		result.Origin = FromSource
	}
	if f.absent {
		return true, errAbsent
	}
	result.Value = l.clone(f.value)
	if f.fate == taken {
		result.Age = ageOf(f.born, l.store.Now())
	}
	return true, nil
}

// depend notes that the load that is reading, if any, waits for the ticket's flight until await returns.
//
// A cycle through a batch may be an accident of batching: the load of a needs b, and b was put in the same batch. So
// the key is then loaded alone. Only a cycle between single loads is an error.
func (r *reading[K, V]) depend(t *ticket[K, V]) {
	for r.reader != nil && t.flight != nil && !r.reader.dependOn(&t.flight.call.job) {
		f := t.flight
		f.call.leave()
		if f.call.shared() || r.reader.task.shared() {
			*t = r.claim(f.hash, f.key, true)
		} else {
			*t = ticket[K, V]{err: ErrCycle}
		}
	}
}

// await waits until the ticket's call is over, the tier has settled its flight, the context ends, or a backup answers instead.
func (r *reading[K, V]) await(t *ticket[K, V]) (backup *store.Entry[K, item[V]], err error) {
	l, c, early := r.loader, t.flight.call, t.flight.early
	if r.many {
		early = nil // its window counts the calls that it waits for
	}
	if r.reader != nil {
		defer r.reader.release(&c.job)
	}
	if (t.entry != nil || !r.fetching && l.sharesBackups()) && l.config.BackupAfter > 0 && r.slow(t, early) {
		// It is looked up anew, since it may have been invalidated or reached its deadline during the wait.
		if backup, _ = l.live(t.flight.hash, t.flight.key); backup != nil {
			return backup, nil // without leaving, so that the load goes on
		}
	}
	if c.over.Load() {
		return nil, nil
	}
	if cancelled := r.ctx.Done(); cancelled == nil && early == nil {
		<-t.ended() // cheaper than a select
	} else {
		select {
		case <-t.ended():
		case <-early:
		case <-cancelled:
			err = r.ctx.Err()
		}
	}
	if t.flight.leftBatch() {
		c.leave()
		return nil, nil
	}
	if err != nil {
		c.leave()
	}
	return nil, err
}
