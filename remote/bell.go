package remote

import (
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// A bell wakes the follower when the log grows. It only saves the wait for a heartbeat, so a subscription that loses
// messages, is silently dead or was left on a former primary costs time and nothing else.
type bell struct{ done chan struct{} }

func (b *bell) start(f *follower) {
	b.done = make(chan struct{})
	go func() {
		defer close(b.done)
		for life := f.tier.life; life.Err() == nil; {
			listen(f)
			select {
			case <-life.Done():
			case <-time.After(heartbeat / 5):
			}
		}
	}()
}

// wait is bounded because nothing but the client's own timeouts ends the handshake of a subscription.
func (b *bell) wait(limit time.Duration) {
	select {
	case <-b.done:
	case <-time.After(limit):
	}
}

// listen returns when its subscription has failed, or a heartbeat has found a message that it did not ring for.
func listen(f *follower) {
	if !f.inTouch.Load() {
		return
	}
	heard := f.applied.Load()
	subscription, end := f.tier.subscribe(f.tier.logKey())
	defer end()
	for {
		received, err := subscription.ReceiveTimeout(f.tier.life, 2*heartbeat)
		if err != nil && (!errors.Is(err, os.ErrDeadlineExceeded) || f.applied.Load() > heard) {
			return
		}
		switch m := received.(type) {
		case *redis.Subscription:
			f.wake()
		case *redis.Message:
			if heard, _ = strconv.ParseInt(m.Payload, 10, 64); heard != f.applied.Load() {
				f.wake()
			}
		}
	}
}
