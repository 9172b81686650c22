package soak

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// Every worker moves money between the same accounts.
const accounts = 4

func account(i int) string { return "account:" + itoa(i) }

func (w *worker) transfer() error {
	from, to, amount := w.IntN(accounts), w.IntN(accounts), w.Int64N(100)
	undone := w.IntN(4) == 0
	keys := make([]string, accounts)
	for i := range keys {
		keys[i] = account(i)
	}
	err := w.cache.Update(keys, func(tx *seawall.Tx) error {
		if _, err := tx.DecrBy(keys[from], amount); err != nil {
			return err
		}
		if undone {
			return errChangedMind
		}
		if _, err := tx.IncrBy(keys[to], amount); err != nil {
			return err
		}
		var total int64
		for _, key := range keys {
			balance, err := tx.IncrBy(key, 0)
			if err != nil {
				return err
			}
			total += balance
		}
		return expect("the accounts' total", itoa(total), "0")
	})
	if errors.Is(err, errChangedMind) {
		w.rollbacks.Add(1)
		return nil
	}
	w.moved[from] -= amount
	w.moved[to] += amount
	return err
}

func expect(what, got, wanted string) error {
	if got != wanted {
		return fmt.Errorf("%s is %s, not %s", what, got, wanted)
	}
	return nil
}

// lock takes a lock that all workers want, and while it has that, another that it leaves to expire.
func (w *worker) lock(ctx context.Context) error {
	lease, err := w.cache.Lock(ctx, "contended", time.Hour)
	if err != nil {
		return err
	}
	before := w.fence.Swap(lease.Fence())
	_, err = w.cache.TryLock(ctx, w.newName("abandoned"), 50*time.Millisecond)
	if after := w.fence.Load(); before >= lease.Fence() || after != lease.Fence() {
		return fmt.Errorf("the lease with fence %d came after %d, and ended with %d in force", lease.Fence(), before, after)
	}
	return errors.Join(err, lease.Unlock(ctx))
}

// publish sends a message over the protocol to a new subscriber, who is sometimes on a new connection.
func (w *worker) publish(ctx context.Context) error {
	channel, payload := w.newName("channel"), w.text(200)
	if w.IntN(10) == 0 {
		subscription := w.client.Subscribe(ctx, channel)
		defer subscription.Close()
		if _, err := subscription.Receive(ctx); err != nil {
			return err
		}
		if err := expect("the number of receivers", reply(w.cache.Publish(channel, payload)), "1"); err != nil {
			return err
		}
		message, err := subscription.ReceiveMessage(ctx)
		if err != nil {
			return err
		}
		return expect("the message", message.Payload, payload)
	}
	subscription, err := oneOf(w.draw, []func(...string) (*types.Subscription, error){w.cache.Subscribe, w.cache.PSubscribe})(channel)
	if err != nil {
		return err
	}
	defer subscription.Close()
	if err := expect("the number of receivers", w.send(ctx, nil, "PUBLISH", channel, payload), "1"); err != nil {
		return err
	}
	message, err := subscription.Receive(ctx)
	return expect("the message", reply(message.Payload, err), payload)
}

// queue hands a job to whichever courier waits, and waits for it to come back. The job is the name of the list for that.
func (w *worker) queue(ctx context.Context) error {
	job := w.newName("job")
	if w.IntN(10) == 0 {
		brief, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		if _, _, err := w.cache.BLPop(brief, job); !errors.Is(err, context.DeadlineExceeded) {
			return errors.Join(errors.New("a pop of a missing list did not time out"), err)
		}
	}
	if _, err := w.cache.RPush("jobs", job); err != nil {
		return err
	}
	return expect("the finished job", w.send(ctx, nil, "BLPOP", job, patience.Seconds()), "["+job+" done]")
}

func (r *rig) courier(ctx context.Context) error {
	for {
		_, job, err := r.cache.BLPop(ctx, "jobs")
		if errors.Is(err, context.Canceled) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := r.cache.RPush(job, "done"); err != nil {
			return err
		}
	}
}
