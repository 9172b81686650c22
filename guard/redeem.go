package guard

// redeem returns the answer that a ticket stands for. It is not done if the key must be claimed again.
func (r *reading[K, V]) redeem(t ticket[K, V]) (result Result[V], done bool, err error) {
	result, done, err = r.resolve(t)
	if done && (t.missed || r.uncounted) { // only a miss claims its key again
		r.loader.counts.ends.count(result.Origin, t.launched, err)
	}
	if err != nil {
		result.Origin = ""
	}
	return result, done, err
}

// resolve is redeem without the counting. It also tells the origin of a not-found.
func (r *reading[K, V]) resolve(t ticket[K, V]) (_ Result[V], done bool, _ error) {
	l := r.loader
	if t.flight == nil {
		if t.err != nil {
			return Result[V]{}, true, t.err
		}
		return l.answer(r.ctx, t.entry, l.store.Now()), true, nil
	}
	if t = r.depend(t); t.flight == nil {
		return r.resolve(t)
	}
	f := t.flight
	early, ok, err := r.await(t)
	switch {
	case ok || err != nil:
		return early, true, err
	case f.fate == putOff:
		return Result[V]{}, false, nil
	case f.fate == withCall && f.call.err != nil:
		result, err := l.rescue(r.ctx, f)
		return result, true, err
	case r.began >= f.until, f.overtaken && r.epoch > f.call.epoch:
		// Which tags a flight has is known only now, so this read could not be kept from joining it.
		return Result[V]{}, false, nil
	}
	result := Result[V]{Origin: FromSource}
	if f.fate == taken {
		result.Origin, result.Age = FromTier, ageOf(f.born, l.store.Now())
	} else if f.call.degraded.Load() {
		result.Origin = l.degrade(r.ctx)
	}
	if f.absent {
		return Result[V]{Origin: result.Origin}, true, errAbsent
	}
	result.Value = l.clone(f.value)
	return result, true, nil
}

// depend notes that the load that is reading, if any, waits for the ticket's flight until await returns.
//
// A cycle through a batch may be an accident of batching: the load of a needs b, and b was put in the same batch. So
// the key is then loaded alone. Only a cycle between single loads is an error.
func (r *reading[K, V]) depend(t ticket[K, V]) ticket[K, V] {
	for r.reader != nil && t.flight != nil && !r.reader.dependOn(&t.flight.call.job) {
		f := t.flight
		f.call.leave()
		if !f.call.shared() && !r.reader.task.shared() {
			return ticket[K, V]{err: ErrCycle}
		}
		t = r.claim(f.hash, f.key, true)
	}
	return t
}

// await waits until the ticket's call is over, the tier has settled its flight, the context ends, or a backup answers instead.
func (r *reading[K, V]) await(t ticket[K, V]) (backup Result[V], ok bool, err error) {
	c, early := t.flight.call, t.flight.early
	if r.many {
		early = nil // its window counts the calls that it waits for
	}
	if r.reader != nil {
		defer r.reader.release(&c.job)
	}
	if (t.entry != nil || !r.fetching && r.loader.sharesBackups()) && r.loader.config.BackupAfter > 0 && r.slow(c, early) {
		if backup, ok = r.loader.backup(r.ctx, t.flight); ok {
			return backup, true, nil // without leaving, so that the load goes on
		}
	}
	if !c.over.Load() {
		if err = c.wait(r.ctx, early); t.flight.leftBatch() {
			c.leave()
			return backup, false, nil
		}
		if err != nil {
			c.leave()
		}
	}
	return backup, false, err
}
