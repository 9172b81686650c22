package guard

import (
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// A loader's note is payloads that each hold the codec's fingerprint and then String records. A record's deadline is
// the end of the value's lifetime. Its value is the item's born and due, then the encoded value. The three numbers are
// eight little-endian bytes each.
const (
	notePrefix = "loader:"
	wordSize   = 8
)

// writes counts the running calls of Write by key. The source may already have their changes, so what is cached for
// those keys must not outlive the run.
type writes[K comparable] struct {
	mu      sync.Mutex
	running map[K]int
}

func (w *writes[K]) add(key K, delta int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running == nil {
		w.running = map[K]int{}
	}
	if w.running[key] += delta; w.running[key] == 0 {
		delete(w.running, key)
	}
}

// settled returns the entries that are safe to save. It needs every stripe locked.
func (l *Loader[K, V]) settled() (entries []*store.Entry[K, item[V]]) {
	l.writes.mu.Lock()
	defer l.writes.mu.Unlock()
	_ = l.values.Each(func(e *store.Entry[K, item[V]]) bool { // any part of the entries will do
		if l.writes.running[e.Key] == 0 {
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
	times := binary.LittleEndian.AppendUint64(make([]byte, 0, 2*wordSize), uint64(e.Value.born))
	times = binary.LittleEndian.AppendUint64(times, uint64(e.Value.due))
	return record.Append(payload, &record.Record{
		Op: record.String, Key: string(l.codec.AppendKey(nil, &e.Key)), Deadline: l.staleAt(e), Value: string(times) + string(data),
	}), nil
}

// warm caches what the last run saved. A loader without WarmRestart uses the note up too: it is about to see
// invalidations that a later loader of the same name would have missed.
func (l *Loader[K, V]) warm() {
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

// revive caches a saved value, for no longer than the present settings allow.
func (l *Loader[K, V]) revive(r *record.Record) error {
	if r.Op != record.String || len(r.Value) < 2*wordSize {
		return record.ErrMalformed
	}
	times := []byte(r.Value[:2*wordSize])
	it := item[V]{born: int64(binary.LittleEndian.Uint64(times)), retry: noRetry}
	stale := min(r.Deadline, it.born+store.Millis(l.config.TTL))
	it.due = min(stale, int64(binary.LittleEndian.Uint64(times[wordSize:])))
	deadline := stale + l.config.Backup.Milliseconds()
	if deadline <= l.store.Now() {
		return nil
	}
	var key K
	if err := cmp.Or(l.codec.DecodeKey(r.Key, &key), l.codec.Decode(r.Value[2*wordSize:], &it.value)); err != nil {
		return err
	}
	if l.config.Valid != nil && !l.config.Valid(key) {
		return nil
	}
	return l.values.Put(l.values.Hash(key), key, it, deadline)
}
