package seawall

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

var errNoFunction = fmt.Errorf("%w: the function is nil", ErrInvalid)

// Tx is a transaction: the cache's commands, with changes that nobody else sees before they are committed. Time stands
// still in it. It is valid only inside the function that it was given to, and is not safe for concurrent use.
type Tx struct {
	types.Commands
}

// Update calls fn once, isolated from every other user of these keys. If fn returns an error or panics, all that it did
// through tx is undone. A command that fails inside it changes nothing, and fn may go on. A key that was not named is
// ErrInvalid. Maps and loaders are not part of a transaction.
//
// Others wait meanwhile, also for some keys that were not named, so fn should be quick: for slow work use
// [Cache.Watch]. If fn calls the Cache instead of tx, the call is outside the transaction, and returns [ErrReentrant]
// where it would have waited. fn must not wait for another goroutine that uses the cache's keys.
func (c *Cache) Update(keys []string, fn func(tx *Tx) error) error {
	return c.keys().Update(keys, onTx(fn))
}

// UpdateAll is [Cache.Update] for every key. Only it allows the commands that name no key, such as Keys and FlushAll.
func (c *Cache) UpdateAll(fn func(tx *Tx) error) error { return c.keys().UpdateAll(onTx(fn)) }

// onTx takes a pointer to a Handle for one to a Tx. This fails to compile if their layouts come to differ.
var _ = keyspace.Handle(struct{ types.Commands }(Tx{}).Commands)

func onTx(fn func(*Tx) error) func(*keyspace.Handle) error {
	return func(h *keyspace.Handle) error {
		if fn == nil {
			return errNoFunction
		}
		return fn((*Tx)(unsafe.Pointer(h)))
	}
}

// Watch is a set of keys that [Cache.Watch] is watching.
type Watch struct {
	keys  keyspace.Handle
	watch *keyspace.Watch
}

// Watch calls fn once while it watches keys, for optimistic work: fn reads through the Cache and takes its time, with
// no lock held, then writes with [Watch.Update]. It returns fn's error. Try again on [ErrConflict].
func (c *Cache) Watch(keys []string, fn func(w *Watch) error) error {
	if fn == nil {
		return errNoFunction
	}
	watch, err := c.keys().Watch(keys)
	if err != nil {
		return err
	}
	defer watch.Close()
	return fn(&Watch{c.keys(), watch})
}

// Update is [Cache.Update] for the watched keys and these others. If a watched key was changed by anyone, has expired
// or was evicted since the watch began, it returns [ErrConflict] and does not call fn.
func (w *Watch) Update(others []string, fn func(tx *Tx) error) error {
	return w.keys.Update(slices.Concat(w.watch.Keys(), others), func(h *keyspace.Handle) error {
		if err := w.watch.Check(*h); err != nil {
			return err
		}
		return onTx(fn)(h)
	})
}
