package guard

import (
	"cmp"
	"encoding/binary"

	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// A loader's note is payloads that each hold the codec's fingerprint and then String records. A record's deadline is
// the end of the value's lifetime. Its value is the item's born and due and the end of its backup time, then the encoded
// value. The fingerprint and the times are eight little-endian bytes each.
const (
	notePrefix = "loader:"
	wordSize   = 8
	timesSize  = 3 * wordSize
)

// settled returns the entries that are safe to save: the source may already have the change of a running Write. It
// needs every stripe locked.
func (l *Loader[K, V]) settled() (entries []*store.Entry[K, item[V]]) {
	_ = l.values.Each(func(e *store.Entry[K, item[V]]) bool { // any part of the entries will do
		if l.stripe(l.values.Hash(e.Key)).lastTurns.get(e.Key) == nil {
			entries = append(entries, e)
		}
		return true
	})
	return entries
}

// save leaves the entries for the next run. They are copies, so a failure is only logged.
func (l *Loader[K, V]) save(entries []*store.Entry[K, item[V]]) {
	const payloadSize = 256 << 10
	if len(entries) == 0 {
		return
	}
	var skipped error
	err := l.store.Notes().WriteNote(notePrefix+l.config.Name, func(emit func([]byte) error) (err error) {
		payload := binary.LittleEndian.AppendUint64(nil, l.codec.Fingerprint(l.config.Version))
		for i := 0; err == nil && i < len(entries); i++ {
			var failed error
			payload, failed = l.appendSaved(payload, entries[i])
			skipped = cmp.Or(skipped, failed)
			if len(payload) >= payloadSize || i == len(entries)-1 {
				payload, err = payload[:wordSize], emit(payload)
			}
		}
		return err
	})
	if err = cmp.Or(err, skipped); err != nil {
		l.store.Logger().Error("seawall: values were not saved for a warm restart", "loader", l.config.Name, "error", err)
	}
}

func (l *Loader[K, V]) appendSaved(payload []byte, e *store.Entry[K, item[V]]) ([]byte, error) {
	data, err := l.codec.Encode(&e.Value.value)
	if err != nil {
		return payload, err
	}
	times := binary.LittleEndian.AppendUint64(make([]byte, 0, timesSize), uint64(e.Value.born))
	times = binary.LittleEndian.AppendUint64(times, uint64(e.Value.due))
	times = binary.LittleEndian.AppendUint64(times, uint64(e.Deadline()))
	return record.Append(payload, &record.Record{
		Op: record.String, Key: string(l.codec.AppendKey(nil, &e.Key)), Deadline: e.Value.stale, Value: string(times) + string(data),
	}), nil
}

// restore caches what the last run saved. A loader without WarmRestart uses the note up too: it is about to see
// invalidations that a later loader of the same name would have missed.
func (l *Loader[K, V]) restore() {
	notes := l.store.Notes()
	if notes == nil {
		return
	}
	payloads := notes.TakeNote(notePrefix + l.config.Name)
	if l.codec == nil {
		return
	}
	var skipped error
	fingerprint := l.codec.Fingerprint(l.config.Version)
	for _, payload := range payloads {
		if len(payload) < wordSize || binary.LittleEndian.Uint64(payload) != fingerprint {
			l.store.Logger().Info("seawall: saved values were dropped, as their type or Version has changed", "loader", l.config.Name)
			return
		}
		var r record.Record
		for records := record.NewReader(payload[wordSize:]); records.More() && records.Next(&r) == nil; {
			skipped = cmp.Or(skipped, l.revive(&r))
		}
	}
	if skipped != nil {
		l.store.Logger().Warn("seawall: some saved values were dropped", "loader", l.config.Name, "error", skipped)
	}
}

// revive caches a saved value with its present tags, for no longer than the present settings allow.
func (l *Loader[K, V]) revive(r *record.Record) error {
	if r.Op != record.String || len(r.Value) < timesSize {
		return record.ErrMalformed
	}
	times := []byte(r.Value[:timesSize])
	saved := func(i int) int64 { return int64(binary.LittleEndian.Uint64(times[i*wordSize:])) }
	var (
		key K
		a   arrival[K, V]
	)
	if err := cmp.Or(l.codec.DecodeKey(r.Key, &key), l.codec.Decode(r.Value[timesSize:], &a.value)); err != nil {
		return err
	}
	if l.malformed(key) {
		return nil
	}
	if l.prepare(key, &a); a.entry == nil {
		return a.err
	}
	a.received = true
	a.span = span{saved(0), saved(1), r.Deadline, saved(2)}.within(saved(0)+store.Millis(a.ttl), a.backup)

	hash := l.values.Hash(key)
	s := l.lock(hash)
	defer s.mu.Unlock()
	now := l.store.Now()
	// Its tags may have been invalidated in this run before the loader was made.
	if a.deadline <= now || l.tagging.overtook(0, l.marks(&a)) {
		return nil
	}
	return l.keep(hash, key, &a, now, store.Never)
}
