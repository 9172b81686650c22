package store

// Exchange swaps the entries of two held shards in constant time, with their places in eviction, expiry and a running
// snapshot. The shards have the same number in spaces that hash, pin and encode alike.
func (sh *Shard) Exchange(other *Shard) {
	sh.table.Exchange(&other.table)
	sh.entries, other.entries = other.entries, sh.entries
	sh.timed, other.timed = other.timed, sh.timed
	sh.queued, other.queued = other.queued, sh.queued
	sh.queue, other.queue = other.queue, sh.queue
	sh.capture, other.capture = other.capture, sh.capture
	if sh.space.tallies != nil {
		*sh.tallies(), *other.tallies() = *other.tallies(), *sh.tallies()
	}
	// What the cache's accounts were told goes along, or they would count one side twice for a moment, and cause an
	// eviction. Only the account of what is queued belongs to the space.
	sh.ledger, other.ledger = other.ledger, sh.ledger
	sh.ledger.queued, other.ledger.queued = other.ledger.queued, sh.ledger.queued

	due := sh.due.Load()
	sh.settleIn(other.due.Load())
	other.settleIn(due)
}

func (sh *Shard) settleIn(due int64) {
	if sh.queue != nil {
		sh.queue.Rehome((*queueView)(sh))
	}
	if sh.capture != nil {
		sh.capture.shard.Store(sh)
	}
	if due != sh.due.Load() {
		sh.due.Store(due)
		sh.space.store.alarm.Set(due) // a sweep under way may miss it in both places
	}
	sh.publish()
}

// Unused reports whether the shard's table was never inserted into, or not since Clear. It needs no lock.
func (sh *Shard) Unused() bool { return sh.table.Unused() }

// Glance calls look, which must be brief and change nothing, with every shard locked and none holding an expired entry.
// It waits for nothing and sends no reader to the lock, and so it reports whether it could.
func (sp *Space) Glance(look func()) bool {
	locked, due := 0, Never
	for ; locked < len(sp.shards) && sp.shards[locked].mu.TryLock(); locked++ {
		due = min(due, sp.shards[locked].due.Load())
	}
	ok := locked == len(sp.shards) && !sp.Closed() && (due == Never || due > sp.store.Now())
	if ok {
		look()
	}
	for i := range locked {
		sp.shards[i].mu.Unlock()
	}
	return ok
}
