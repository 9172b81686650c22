package store

import "fmt"

// Check recounts every shard and compares the result with the accounts. It is for tests, on a store that only the
// sweep is using. It keeps each shard locked to the end, so that the sweep cannot change an account after the recount.
func (s *Store) Check() error {
	var used, fixed Usage
	for _, sp := range s.Spaces() {
		var queued Usage
		for i := range sp.shards {
			sp.shards[i].mu.Lock()
			defer sp.shards[i].mu.Unlock()
			ledger, err := sp.shards[i].check()
			if err != nil {
				return fmt.Errorf("%s %q, shard %d: %w", sp.config.Kind, sp.config.Name, i, err)
			}
			used, fixed, queued = used.plus(ledger.used), fixed.plus(ledger.fixed), queued.plus(ledger.queued)
		}
		if got := sp.queued.load(); got != queued {
			return fmt.Errorf("%s %q has %v queued, but its account says %v", sp.config.Kind, sp.config.Name, queued, got)
		}
	}
	if s.limited && (s.used.load() != used || s.fixed.load() != fixed) {
		return fmt.Errorf("%v are used and %v fixed, but the accounts say %v and %v", used, fixed, s.used.load(), s.fixed.load())
	}
	return nil
}

// check returns what the shard should have put in the shared accounts.
func (sh *Shard) check() (ledger, error) {
	sp, s := sh.space, sh.space.store
	var entries, queued Usage
	var timed uint32
	for h := range sh.All {
		switch {
		case sh.Find(sp.layout.Hash(h), func(other *Header) bool { return other == h }) == nil:
			return ledger{}, fmt.Errorf("entry %p cannot be found", h)
		case h.mark.Queued() != sh.evictable(h, h.Deadline()):
			return ledger{}, fmt.Errorf("entry %p is queued: %t, against the policy", h, h.mark.Queued())
		case sp.layout.Due(h) < sh.due.Load():
			return ledger{}, fmt.Errorf("entry %p is due before the next sweep", h)
		}
		if h.Deadline() != Never {
			timed++
		}
		size := Usage{1, sp.layout.Size(h)}
		if entries = entries.plus(size); h.mark.Queued() {
			queued = queued.plus(size)
		}
	}
	if entries != sh.entries || queued != sh.queued || entries.Keys != int64(sh.Len()) {
		return ledger{}, fmt.Errorf("it has %v entries and %v queued, but counts %v and %v", entries, queued, sh.entries, sh.queued)
	}
	if timed != sh.timed {
		return ledger{}, fmt.Errorf("%d entries have a deadline, but it counts %d", timed, sh.timed)
	}
	if sp.yields {
		entries = entries.minus(queued)
	}
	return ledger{used: sh.used(), fixed: s.metered(entries), queued: s.metered(queued)}, nil
}
