package store

import "github.com/seawall/seawall/internal/record"

// Journal keeps the changes of the stored namespaces. Its errors wrap errs.ErrPersist.
type Journal interface {
	// Append adds a payload of records, whole or not at all. It is called under the locks of the keys that changed.
	Append(payload []byte) (ticket uint64, err error)
	// AppendLoss is Append for an expiry or an eviction, which cannot be refused.
	AppendLoss(payload []byte)
	// Wait returns once the payload is as durable as the user asked for. It is called with no lock held.
	Wait(ticket uint64) error
	// Flushed follows Wait for a change that deleted every key.
	Flushed() error
	// Close refuses further payloads, and makes the earlier ones durable.
	Close() error
}

// Pause stops the sweep of a new store, so that a log can be replayed as it was written.
func (s *Store) Pause() { s.paused.Store(true) }

// Resume ends Pause, before the store is shared. From now on changes go to journal, which may be nil. What has expired
// is taken out, and the limits are restored as far as the policy allows.
func (s *Store) Resume(journal Journal) {
	s.journal = journal
	for _, sp := range s.Spaces() {
		sp.attach()
	}
	s.paused.Store(false)
	s.alarm.Set(s.sweep())
	s.Spaces()[0].MakeRoom()
}

// Journaled reports whether the changes of stored namespaces are kept.
func (s *Store) Journaled() bool { return s.journal != nil }

func (sp *Space) attach() {
	if sp.config.Label != "" {
		sp.journal = sp.store.journal
	}
}

// Journal returns where the space's changes go, or nil.
func (sp *Space) Journal() Journal { return sp.journal }

// Config returns what the space was opened with.
func (sp *Space) Config() SpaceConfig { return sp.config }

// BeginPayload starts a payload of the space's records.
func (sp *Space) BeginPayload(buf []byte) []byte { return record.AppendSpace(buf, sp.config.Label) }

// longPayload is the length from which a payload's buffer is not worth keeping, nor the payload worth adding to.
const longPayload = 64 << 10

// borrowBuffer returns an empty buffer, for returnBuffer.
func (s *Store) borrowBuffer() *[]byte {
	if buf, ok := s.payloads.Get().(*[]byte); ok {
		return buf
	}
	return new([]byte)
}

func (s *Store) returnBuffer(buf *[]byte) {
	if *buf = (*buf)[:0]; cap(*buf) <= longPayload {
		s.payloads.Put(buf)
	}
}

// LogLoss appends the records of an expiry or an eviction, before the shard is unlocked.
func (sh *Shard) LogLoss(records ...record.Record) {
	s := sh.space.store
	buf, inSweep := &s.background.swept, s.background.sweeping.Load() == sh
	if !inSweep {
		buf = s.borrowBuffer()
		defer s.returnBuffer(buf)
	}
	if len(*buf) == 0 {
		*buf = sh.space.BeginPayload(*buf)
	}
	for i := range records {
		*buf = record.Append(*buf, &records[i])
	}
	if !inSweep || len(*buf) >= longPayload {
		sh.flushLosses(buf)
	}
}

func (sh *Shard) flushLosses(buf *[]byte) {
	if len(*buf) > 0 {
		sh.space.journal.AppendLoss(*buf)
		*buf = (*buf)[:0]
	}
}
