package keyspace

import (
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// A line is who is interested in one key. It is guarded by the lock of the key's shard.
type line struct {
	ks      *Keyspace
	key     string
	hash    uint64
	watches map[*Watch]struct{}
	waiters []*waiter // in the order of arrival; the first is not over
	gone    int       // of the waiters, those that are over
	eager   int       // of the waiters, those that hear of the key's end
	turn    uint64    // waiters that arrived before this have had their turn since the key changed
}

// lines are those of one shard.
type lines map[string]*line

func (ks *Keyspace) linesOf(hash uint64) *lines { return &ks.lines[ks.space.Index(hash)] }

func (ks *Keyspace) join(key string) *line {
	hash := ks.hash(key)
	all := ks.linesOf(hash)
	l := (*all)[key]
	if l == nil {
		if *all == nil {
			*all = lines{}
			ks.observe()
		}
		l = &line{ks: ks, key: key, hash: hash}
		(*all)[key] = l
	}
	return l
}

// tidy forgets a line that nobody is in.
func (ks *Keyspace) tidy(l *line) {
	if all := ks.linesOf(l.hash); len(l.watches)+len(l.waiters) == 0 && (*all)[l.key] == l {
		if delete(*all, l.key); len(*all) == 0 {
			*all = nil
		}
	}
}

// observe comes before anybody listens or joins a line.
func (ks *Keyspace) observe() *Keyspace {
	if !ks.family.observed.Load() {
		ks.family.observed.Store(true)
	}
	return ks
}

// Listeners returns who hears of the keyspace's events.
func (h Handle) Listeners() *store.Listeners[string] { return &h.ks.observe().listeners }

// Notify says that the command changed the key. Watches, blocked calls and listeners learn of a change in no other way,
// and in a transaction only once it commits. reason is the name of Redis's keyspace event, such as "hset". Close reports
// the end of a collection that was emptied.
func (k *Key) Notify(reason string) {
	if k.shard.CountChange(); k.ks.family.observed.Load() {
		k.notify(reason)
	}
}

func (k *Key) notify(reason string) {
	if !k.ks.heard() && len(*k.ks.linesOf(k.hash)) == 0 {
		return
	}
	event := store.Event[string]{Type: store.Stored, Key: k.name, Reason: reason}
	if k.entry == nil && k.editing == cell.None {
		event.Type = store.Deleted
	} else if k.absent {
		k.absent = false
		k.undoable() // so that the remark too waits for the journal
		k.Remark("new")
	}
	if k.undoable() { // a small collection is stored only by Close, and the journal may refuse it
		k.tx.notices = append(k.tx.notices, notice{ks: k.ks, hash: k.hash, event: event})
	} else if l := k.ks.announce(k.hash, event); l != nil {
		l.turn, k.ready = 0, l
	}
}

// Remark tells those who listen to Notifications, and nobody else, in order with the command's events.
func (k *Key) Remark(reason string) {
	if k.ks.family.notified.Any() {
		k.remark(reason)
	}
}

func (k *Key) remark(reason string) {
	listeners, event := &k.ks.family.notified, store.Event[Place]{Type: store.Stored, Key: Place{k.ks.db, k.name}, Reason: reason}
	if k.tx == nil {
		listeners.Emit(event)
	} else {
		k.tx.notices = append(k.tx.notices, notice{call: func() { listeners.Emit(event) }})
	}
}

// A notice is what a transaction has to tell once it commits: an event, or else a call.
type notice struct {
	ks    *Keyspace
	hash  uint64
	event store.Event[string]
	call  func()
}

// AfterCommit calls f when the transaction commits, in order with its events and under its locks, or at once outside one.
func (h Handle) AfterCommit(f func()) error {
	if h.tx == nil {
		f()
		return nil
	}
	if err := h.check(); err != nil {
		return err
	}
	h.tx.notices = append(h.tx.notices, notice{call: f})
	return nil
}

func (tx *Tx) announce() {
	for _, n := range tx.notices {
		if n.call != nil {
			n.call()
		} else if l := n.ks.announce(n.hash, n.event); l != nil && !slices.Contains(tx.awaited, l.key) {
			if l.turn = 0; len(tx.ready) == 0 || l != tx.ready[len(tx.ready)-1] {
				tx.ready = append(tx.ready, l)
			}
		}
	}
}

// announce tells of a committed change, under the shard's lock. It returns the key's line if that needs serving.
func (ks *Keyspace) announce(hash uint64, event store.Event[string]) *line {
	if event.Reason != "" {
		ks.emit(event)
	}
	l := (*ks.linesOf(hash))[event.Key]
	if l == nil {
		return nil
	}
	for w := range l.watches {
		w.changed.Store(true)
	}
	clear(l.watches) // they have no more to learn, and closing any of them tidies the line
	if event.Type == store.Stored && len(l.waiters) > 0 {
		return l
	}
	if l.eager > 0 {
		for _, w := range l.waiters {
			w.wake()
		}
	}
	return nil
}

// Watch remembers whether any of its keys has changed.
type Watch struct {
	handle  Handle
	keys    []string
	changed atomic.Bool
}

// Watch begins to watch keys, outside any transaction. The caller must Close it.
func (h Handle) Watch(keys []string) (*Watch, error) {
	w := &Watch{handle: h, keys: slices.Clone(keys)}
	return w, w.eachKey(h, func(key string) {
		l := h.ks.join(key)
		if l.watches == nil {
			l.watches = map[*Watch]struct{}{}
		}
		l.watches[w] = struct{}{}
	})
}

// eachKey calls visit for the watched keys at one instant, after taking out those that have expired.
func (w *Watch) eachKey(h Handle, visit func(key string)) error {
	return h.Atomically(w.keys, func(h Handle) (err error) {
		for _, key := range w.keys {
			var k Key
			if err := k.Open(h, key, Peek); err != nil {
				return err
			}
			k.Close(&err)
		}
		for _, key := range w.keys {
			visit(key)
		}
		return err
	})
}

// Keys returns the watched keys. The caller must not change the slice.
func (w *Watch) Keys() []string { return w.keys }

// Check returns ErrConflict if a key has changed or expired, or the watch was closed. h is a transaction that has the keys.
func (w *Watch) Check(h Handle) error {
	h, err := h.Select(w.handle.DB())
	if err == nil {
		err = w.eachKey(h, func(string) {})
	}
	if err != nil {
		return err
	}
	if w.changed.Load() {
		return errs.ErrConflict
	}
	return nil
}

// Close ends the watch.
func (w *Watch) Close() {
	w.changed.Store(true)
	ks := w.handle.ks
	_ = w.eachKey(w.handle, func(key string) { // fails only if the cache is closed
		l := ks.join(key)
		delete(l.watches, w)
		ks.tidy(l)
	})
}
