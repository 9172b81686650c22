package store

// sweep gives back the memory of expired entries and returns the earliest deadline left. It takes one batch from each
// shard in turn, so no writer waits for more than a batch.
func (s *Store) sweep() int64 {
	if s.paused.Load() {
		return Never
	}
	b := &s.background
	b.sweepMu.Lock()
	defer b.sweepMu.Unlock()
	now := s.Now()
	var (
		buf  []*Header
		pace pacer
	)
	for {
		next, more := Never, false
		for _, sp := range s.Spaces() {
			for i := range sp.shards {
				sh := &sp.shards[i]
				if sh.due.Load() <= now && sh.lockUnlessHeld() {
					b.sweeping.Store(sh)
					buf = sh.sweepBatch(now, buf)
					sh.flushLosses(&b.swept)
					b.sweeping.Store(nil)
					more = more || sh.due.Load() <= now
					if sh.Unlock(); more {
						pace.yield()
					}
				}
				next = min(next, sh.due.Load())
			}
		}
		if !more {
			b.swept = nil
			return next
		}
	}
}

// Sweep takes out everything in the shard that has expired at now.
func (sh *Shard) Sweep(now int64) {
	var buf []*Header
	for sh.due.Load() <= now {
		buf = sh.sweepBatch(now, buf)
	}
}

func (sh *Shard) sweepBatch(now int64, buf []*Header) []*Header {
	buf, next := sh.table.TakeDue(now, buf[:0])
	sh.due.Store(next)
	for _, h := range buf {
		if hash := sh.space.layout.Hash(h); h.Deadline() <= now {
			sh.Expire(hash, h)
		} else {
			sh.space.layout.Tend(sh, hash, h, now)
		}
	}
	return buf
}
