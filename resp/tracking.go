package resp

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

const (
	defaultTrackedKeys = 1_000_000
	maxTrackedBytes    = 256 << 20
	bytesPerKey        = 64 // in the table, besides the name
	bytesPerReader     = 16
)

// A tracker tells the clients that keep copies when a key changes. As in Redis, a name stands for the key in every
// database.
//
// A key is registered before it is read, so no change is missed. A change in between uses the registration up, but its
// message is held until the reply has gone (outbox.go), and the client then drops what it read.
type tracker struct {
	keys       keyspace.Handle
	anyPending atomic.Bool
	announcer  sync.WaitGroup
	scripted   *follower // whose script is running; guarded by all of database 0

	mu         sync.Mutex // comes after any shard's, and before any outbox's
	remove     func()     // nil unless it listens, which it does while there are followers
	followers  map[*follower]struct{}
	readers    map[string][]*follower // by key, in the order of their ids; some may have stopped
	items      int64                  // in those lists
	bytes      int64
	maxKeys    int64 // 0 leaves only the limit on bytes
	prefixes   map[string]*prefix
	lengths    map[int]int // how many prefixes have each
	pending    []*prefix   // those with changed keys
	announcing bool
}

// A follower is a client from TRACKING ON to OFF. Only its goroutine changes its options, under the tracker's lock.
type follower struct {
	trackingOptions
	id        int64
	conn      *conn // nil once it has stopped
	broken    bool  // a message found the redirection's client gone
	flushedDB int   // the last that it heard was flushed, if it has read nothing since; else noFlush
	own       ownChanges
	caching   bool // it has sent CLIENT CACHING; for its goroutine alone
}

const noFlush = keyspace.Databases

// ownChanges are the keys that a follower holds while its changes are told, so that nobody else can have made them.
type ownChanges struct {
	db   int
	all  bool
	keys map[string]struct{}
}

func (f *follower) made(event store.Event[keyspace.Place]) bool {
	_, named := f.own.keys[event.Key.Key]
	return (named || f.own.all) && event.Key.DB == f.own.db && (event.Type == store.Stored || event.Type == store.Deleted)
}

// follow starts the client's tracking or changes its options. Prefixes add to those that it has.
func (t *tracker) follow(c *conn, options trackingOptions) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.remove == nil {
		t.followers, t.readers = map[*follower]struct{}{}, map[string][]*follower{}
		t.prefixes, t.lengths = map[string]*prefix{}, map[int]int{}
		t.remove = t.keys.AllListeners().Add(t.hear)
	}
	if c.follower == nil {
		c.follower = &follower{id: c.id, conn: c, flushedDB: noFlush}
		t.followers[c.follower] = struct{}{}
	}
	f := c.follower
	for _, name := range options.prefixes {
		t.addPrefix(f, name)
	}
	options.prefixes = slices.Compact(slices.Sorted(slices.Values(append(options.prefixes, f.prefixes...))))
	f.trackingOptions, f.broken = options, false
}

func (t *tracker) unfollow(c *conn) {
	f := c.follower
	if f == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range f.prefixes {
		t.dropPrefix(f, name)
	}
	c.follower, *f = nil, follower{id: f.id}
	if delete(t.followers, f); len(t.followers) == 0 {
		t.remove()
		t.remove, t.readers, t.items, t.bytes = nil, nil, 0, 0
	}
}

// remember registers keys that f is about to read, or has read and still holds.
func (t *tracker) remember(f *follower, keys []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f.flushedDB = noFlush
	for _, key := range keys {
		readers := t.readers[key]
		at, found := slices.BinarySearchFunc(readers, f.id, func(r *follower, id int64) int { return cmp.Compare(r.id, id) })
		if found {
			readers[at] = f // the same client may have stopped and started
			continue
		}
		t.count(key, readers, -1)
		readers = slices.DeleteFunc(slices.Insert(readers, at, f), func(r *follower) bool { return r.conn == nil })
		t.readers[strings.Clone(key)] = readers
		t.count(key, readers, +1)
		t.trim()
	}
}

func (t *tracker) count(key string, readers []*follower, sign int64) {
	if n := int64(len(readers)); n > 0 {
		t.items += sign * n
		t.bytes += sign * (bytesPerKey + int64(len(key)) + n*bytesPerReader)
	}
}

// trim invalidates keys at random until the table is within its limits.
func (t *tracker) trim() {
	for t.bytes > maxTrackedBytes || t.maxKeys > 0 && int64(len(t.readers)) > t.maxKeys {
		for key := range t.readers {
			t.invalidate(store.Event[keyspace.Place]{Type: store.Evicted, Key: keyspace.Place{Key: key}})
			break
		}
	}
}

func (t *tracker) setMaxKeys(n int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.maxKeys = n
	t.trim()
}

func (t *tracker) hear(event store.Event[keyspace.Place]) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if event.Type == store.Cleared {
		t.invalidateAll(event.Key.DB)
	} else {
		t.invalidate(event)
		t.collect(event)
	}
	return true
}

func (t *tracker) invalidate(event store.Event[keyspace.Place]) {
	key := event.Key.Key
	readers := t.readers[key]
	t.count(key, readers, -1)
	// One that made the change and is not told stays registered: its transaction may have read the key afterwards.
	readers = slices.DeleteFunc(readers, func(f *follower) bool {
		if f.made(event) {
			return false
		}
		f.send([]string{key})
		return true
	})
	if t.count(key, readers, +1); len(readers) == 0 {
		delete(t.readers, key)
	} else {
		t.readers[strings.Clone(key)] = readers // an assignment replaces the key too
	}
}

func (t *tracker) invalidateAll(db int) {
	t.sendPending()
	for f := range t.followers {
		// FLUSHALL clears the databases in rising order, and one message is enough.
		if f.broadcast || db <= f.flushedDB {
			f.send(nil)
		}
		f.flushedDB = db
	}
	t.readers, t.items, t.bytes = map[string][]*follower{}, 0, 0
}

// send tells the follower to drop these keys, or all if keys is nil. It needs the tracker's lock.
func (f *follower) send(keys []string) {
	target := f.conn
	if f.redirect != nil {
		target = f.redirect
	}
	if target == nil {
		return
	}
	connected := target.push(func(r *command.Reply) {
		switch {
		case r.RESP3:
			r.Push(2)
			r.Bulk("invalidate")
		case f.redirect != nil && target.subscriptions.active():
			r.Push(3)
			r.Bulks("message", "__redis__:invalidate")
		default:
			return // it could not tell a message from a reply
		}
		if keys == nil {
			r.Null()
		} else {
			r.Strings(keys)
		}
	})
	if !connected && f.redirect != nil {
		f.broken = true
		f.conn.push(func(r *command.Reply) {
			if r.RESP3 {
				r.Push(2)
				r.Bulk("tracking-redir-broken")
				r.Int(target.id)
			}
		})
	}
}
