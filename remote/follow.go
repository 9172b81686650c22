package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/fleet"
)

const (
	// heartbeat is the time between readings of the log when nothing prompts one.
	heartbeat = 500 * time.Millisecond
	// grace is how long readings may fail before the instance is out of touch.
	grace = 2 * time.Second
	// patience is the least time given to a reading that nobody waits for, which may have to connect and fetch the whole log.
	patience = time.Second
)

// A follower keeps this instance in step with the log: one goroutine sends the outbox and applies the news.
type follower struct {
	tier    *Tier
	wakeup  chan struct{}
	inTouch atomic.Bool
	applied atomic.Int64 // every member has had the changes up to this position
	bell    bell

	// Of that goroutine.
	at       place
	heard    time.Time // when the log was last read
	failures int       // in a row
	damaged  bool

	mu      sync.Mutex // is held while a member is told anything
	members map[uint64]fleet.Member
}

func (f *follower) start(t *Tier) {
	f.tier, f.wakeup, f.members = t, make(chan struct{}, 1), map[uint64]fleet.Member{}
	f.round()
	t.loops.Go(f.run)
	f.bell.start(f)
}

func (f *follower) stop() {
	f.isolate(errs.ErrClosed)
	f.bell.wait(f.tier.options.Budget)
}

func (f *follower) wake() { nudge(f.wakeup) }

// nudge fills a channel that has room for one wake-up.
func nudge(wakeup chan<- struct{}) {
	select {
	case wakeup <- struct{}{}:
	default:
	}
}

func (f *follower) run() {
	const retryPause = 100 * time.Millisecond
	for {
		pause, wakeup := heartbeat, f.wakeup
		if f.failures > 0 {
			pause = retryPause
		}
		if f.failures >= tripAfter {
			wakeup = nil
		}
		select {
		case <-f.tier.life.Done():
			return
		case <-wakeup:
		case <-time.After(pause):
		}
		f.round()
	}
}

// round sends one batch and applies the news.
//
// Entries are erased before the others hear, or they would fetch the old value again. If that fails they are told all the
// same, with notices that keep them from those entries.
func (f *follower) round() {
	t := f.tier
	b := t.outbox.peek()
	limit, since, renew := t.options.Budget, f.at, b.renew || f.damaged
	if since.position == 0 && f.failures == 0 || f.failures >= tripAfter {
		limit = max(limit, patience)
	}
	unerased, err := t.erase(b, since.position)
	if err != nil {
		t.outbox.fail(t, err, f.failures >= tripAfter)
	}
	notices := slices.Concat(b.notices, unerased)
	news, err := bounded(t.life, t, limit, func(ctx context.Context) (news, error) { return t.exchange(ctx, since, notices, renew) })
	if f.damaged = errors.Is(err, errLog); err != nil {
		f.failures++
		t.outbox.fail(t, err, f.failures >= tripAfter)
		if time.Since(f.heard) > grace {
			f.isolate(err)
		}
		return
	}
	if f.failures > 0 {
		t.pipeFor(t.logKey()).breaker.report(true)
	}
	f.at, f.heard, f.failures = news.head, time.Now(), 0
	f.apply(news)
	t.audits.add(b.notices, news.head.position)
	t.outbox.sent(t, b)
}

// apply notes the stamps before it tells the members. Otherwise one could drop a value and take it from Redis again.
func (f *follower) apply(n news) {
	t, missed := f.tier, n.slots != nil
	f.mu.Lock()
	defer f.mu.Unlock()
	if missed {
		t.stamps.reset(n.floor, n.slots)
	}
	for i, notices := range n.messages {
		t.stamps.note(notices, n.head.position-int64(len(n.messages)-1-i))
		if !missed {
			f.deliver(notices)
		}
	}
	regained := !f.inTouch.Load()
	if missed || regained {
		for _, m := range f.members {
			m.Resume(missed)
		}
	}
	if f.applied.Swap(n.head.position) != 0 && (missed || regained) {
		t.options.Logger.Info("seawall: the shared tier is in step with Redis again", "missed", missed)
		if missed {
			t.counts.gaps.Add(1)
		}
	}
	f.inTouch.Store(true)
}

func (f *follower) deliver(notices []notice) {
	for id, m := range f.members {
		var changes []fleet.Change
		for _, n := range notices {
			if n.from != id {
				changes = append(changes, n.Change)
			}
		}
		m.Apply(changes)
		f.tier.counts.received.Add(int64(len(changes)))
	}
}

func (f *follower) isolate(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := f.at.position == 0 && f.failures == 1
	if (f.inTouch.Swap(false) || first) && !errors.Is(cause, errs.ErrClosed) {
		f.tier.options.Logger.Warn("seawall: the shared tier is out of touch with Redis", "error", cause)
	}
	for _, m := range f.members {
		m.Isolate(f.tier.options.MaxStale.Milliseconds())
	}
}

// Join implements [fleet.Tier].
func (s *service) Join(id uint64, m fleet.Member) (leave func(), _ error) {
	f := &s.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errs.ErrClosed
	}
	if f.members[id] = m; !f.inTouch.Load() {
		m.Isolate(s.options.MaxStale.Milliseconds())
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.members, id)
	}, nil
}
