package remote

import (
	"container/list"
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/fleet"
)

// batchBytes is the size from which a batch takes no more letters.
const batchBytes = 64 << 10

// A letter is a notice that waits to be sent.
type letter struct {
	notice
	serial int64
	token  string // of the lease that is to take the entry's place, if any
}

// A batch is the oldest letters.
type batch struct {
	notices []notice
	tokens  []string
	renew   bool  // invalidate everything first
	through int64 // the serial of the last
}

// An outbox holds this instance's invalidations, in order, from when they are made until the log has them. Only repeats in
// a row are merged, since a value's invalidation must stay ahead of that of a value made from it.
type outbox struct {
	mu      sync.Mutex
	letters list.List // of letter
	serial  int64
	renew   int64 // the serial of the letters that became an invalidation of everything, or 0
	waiters []waiter
	down    error // why new letters are not waited for
	sealed  bool
}

type waiter struct {
	serial int64
	result chan error
}

func letterAt(place *list.Element) letter {
	l, _ := place.Value.(letter)
	return l
}

func notPropagated(cause error) error { return fmt.Errorf("%w: %w", errs.ErrNotPropagated, cause) }

// Announce implements [fleet.Tier].
func (s *service) Announce(id uint64, changes []fleet.Change) (wait func() error) {
	return s.outbox.add((*Tier)(s), id, changes, "")
}

// Replace implements [fleet.Tier].
func (s *service) Replace(id uint64, key fleet.Key, shape uint64, tags []string) (wait func() error, share func(*fleet.Entry)) {
	t, token, began := (*Tier)(s), rand.Text(), s.follower.applied.Load()
	sent, lease := t.outbox.add(t, id, []fleet.Change{{Kind: fleet.Drop, Key: key}}, token), &fleet.Lease{Key: key, Shape: shape, Token: token}
	wait = func() error {
		err := sent()
		lease.Position = t.follower.applied.Load()
		return err
	}
	return wait, func(e *fleet.Entry) {
		if _, sweep := t.stampsOf(key, tags, false); sweep > began { // the lease may have outlived a later invalidation
			e = nil
		}
		s.Settle([]fleet.Outcome{{Lease: lease, Entry: e}})
	}
}

func (o *outbox) add(t *Tier, from uint64, changes []fleet.Change, token string) (wait func() error) {
	defer t.follower.wake()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sealed {
		return func() error { return notPropagated(errs.ErrClosed) }
	}
	for _, c := range changes {
		n := notice{from, c}
		if last := o.letters.Back(); last != nil && letterAt(last).notice == n && len(o.waiters) == 0 { // a waiter would be let go before its letter
			o.letters.Remove(last)
		} else {
			t.stamps.countUnsent(c, 1)
		}
		o.serial++
		o.letters.PushBack(letter{n, o.serial, token})
	}
	if down := o.down; down != nil {
		o.bound(t)
		return func() error { return down }
	}
	return o.await()
}

// await returns a wait for the letters so far.
func (o *outbox) await() func() error {
	if o.letters.Len() == 0 && o.renew == 0 {
		return func() error { return nil }
	}
	w := waiter{o.serial, make(chan error, 1)}
	o.waiters = append(o.waiters, w)
	return func() error { return <-w.result }
}

// bound replaces too many letters by an invalidation of everything.
func (o *outbox) bound(t *Tier) {
	if o.letters.Len() > t.options.Retries {
		o.renewAll(t)
	}
}

func (o *outbox) renewAll(t *Tier) {
	o.serial++
	o.renew = o.serial
	t.stamps.setUnsentAll(true)
	o.discard(t, o.serial)
}

func (o *outbox) discard(t *Tier, through int64) {
	for first := o.letters.Front(); first != nil && letterAt(first).serial <= through; first = o.letters.Front() {
		t.stamps.countUnsent(letterAt(first).Change, -1)
		o.letters.Remove(first)
	}
}

func (o *outbox) peek() batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	b, bytes := batch{renew: o.renew != 0, through: o.renew}, 0
	for place := o.letters.Front(); place != nil && len(b.notices) < pipeCommands && bytes < batchBytes; place = place.Next() {
		l := letterAt(place)
		if o.down != nil {
			l.token = "" // nobody is left to fill the place
		}
		b.notices, b.tokens, b.through = append(b.notices, l.notice), append(b.tokens, l.token), l.serial
		bytes += len(l.Loader) + len(l.Key.Key)
	}
	if o.letters.Len() == len(b.notices) {
		b.through = o.serial
	}
	return b
}

// sent ends a batch that the log has and the stamps have noted.
func (o *outbox) sent(t *Tier, b batch) {
	t.counts.sent.Add(int64(len(b.notices)))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.down = nil
	if o.renew != 0 && o.renew <= b.through {
		o.renew = 0
		t.stamps.setUnsentAll(false)
	}
	o.discard(t, b.through)
	for ; len(o.waiters) > 0 && o.waiters[0].serial <= b.through; o.waiters = o.waiters[1:] {
		o.waiters[0].result <- nil
	}
	if o.serial > b.through {
		t.follower.wake()
	}
}

// fail ends every wait. The letters stay. If down, later ones are not waited for until a batch has been sent.
func (o *outbox) fail(t *Tier, cause error, down bool) {
	err := notPropagated(cause)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, w := range o.waiters {
		w.result <- err
	}
	if o.waiters = nil; down {
		o.down = err
	}
	o.bound(t)
}

// flush gives the letters one more try.
func (o *outbox) flush(t *Tier) error {
	o.mu.Lock()
	wait := o.await()
	o.mu.Unlock()
	t.follower.wake()
	return wait()
}

// seal refuses new letters.
func (o *outbox) seal() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sealed = true
}

// trusted reports whether the stamps know of every invalidation. Those that a sealed outbox refuses have none.
func (t *Tier) trusted() bool {
	t.outbox.mu.Lock()
	defer t.outbox.mu.Unlock()
	return !t.outbox.sealed && t.follower.inTouch.Load()
}

func (o *outbox) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.renew != 0 {
		return o.letters.Len() + 1
	}
	return o.letters.Len()
}
