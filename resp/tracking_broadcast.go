package resp

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// A prefix is who follows the keys that begin with it, in BCAST mode. The keys that one command or transaction changes
// go in one message, so they wait: until a connection next reads or writes, or the announcer has seen the change end.
type prefix struct {
	name    string
	changed map[*follower][]string // it has every follower
	size    int                    // of the keys that wait, counted once
	last    keyspace.Place
}

const maxPendingBytes = 64 << 10 // for each prefix

func (t *tracker) addPrefix(f *follower, name string) {
	p := t.prefixes[name]
	if p == nil {
		p = &prefix{name: name, changed: map[*follower][]string{}}
		t.prefixes[name] = p
		t.lengths[len(name)]++
	}
	p.changed[f] = slices.Clip(p.changed[f])
}

func (t *tracker) dropPrefix(f *follower, name string) {
	p := t.prefixes[name]
	if delete(p.changed, f); len(p.changed) > 0 {
		return
	}
	delete(t.prefixes, name)
	if t.lengths[len(name)]--; t.lengths[len(name)] == 0 {
		delete(t.lengths, len(name))
	}
}

// collect adds a changed key to the messages of its prefixes.
func (t *tracker) collect(event store.Event[keyspace.Place]) {
	for length := range t.lengths {
		if length > len(event.Key.Key) {
			continue
		}
		p := t.prefixes[event.Key.Key[:length]]
		if p == nil {
			continue
		}
		if p.size == 0 {
			t.pending = append(t.pending, p)
			t.anyPending.Store(true)
		}
		p.last = keyspace.Place{DB: event.Key.DB, Key: strings.Clone(event.Key.Key)}
		for f, keys := range p.changed {
			if !f.made(event) {
				p.changed[f] = append(keys, p.last.Key)
			}
		}
		if p.size += bytesPerReader + len(p.last.Key); p.size > maxPendingBytes {
			t.sendPending()
		}
	}
	if len(t.pending) > 0 && !t.announcing {
		t.announcing = true
		t.announcer.Go(t.announce)
	}
}

// announce sends the pending messages, for changes that no connection made.
func (t *tracker) announce() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.pending) > 0 {
		last := t.pending[0].last
		t.mu.Unlock()
		// Whoever changed the key holds it until all their changes are told. Only a closed cache fails.
		if db, err := t.keys.Select(last.DB); err == nil {
			_ = db.Atomically([]string{last.Key}, func(keyspace.Handle) error { return nil })
		}
		t.mu.Lock()
		t.sendPending()
	}
	t.announcing = false
}

// flush sends the pending messages now. The caller must not hold an outbox's lock.
func (t *tracker) flush() {
	if t.anyPending.Load() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sendPending()
	}
}

func (t *tracker) sendPending() {
	slices.SortFunc(t.pending, func(a, b *prefix) int { return strings.Compare(a.name, b.name) })
	for _, p := range t.pending {
		for f, keys := range p.changed {
			if slices.Sort(keys); len(keys) > 0 {
				f.send(slices.Compact(keys))
				p.changed[f] = nil
			}
		}
		p.size, p.last = 0, keyspace.Place{}
	}
	t.pending = nil
	t.anyPending.Store(false)
}
