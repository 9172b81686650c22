package remote

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall/internal/fleet"
)

// leases are those that this instance's loads hold.
type leases struct {
	mu   sync.Mutex
	held map[*fleet.Lease]struct{}
}

func (l *leases) hold(lease *fleet.Lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[*fleet.Lease]struct{}{}
	}
	l.held[lease] = struct{}{}
}

func (l *leases) drop(lease *fleet.Lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, lease)
}

func (l *leases) all() []*fleet.Lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.held))
}

// Fetch implements [fleet.Tier]. It sends a pipeline's worth at a time, and gives up at the first that no node answers.
func (s *service) Fetch(ctx context.Context, asks []fleet.Ask, limit time.Duration) []fleet.Answer {
	t, answers, began := (*Tier)(s), make([]fleet.Answer, len(asks)), time.Now()
	for i := 0; i < len(asks) && t.trusted(); i += pipeCommands {
		if !t.fetch(ctx, asks[i:min(len(asks), i+pipeCommands)], answers[i:], limit-time.Since(began)) {
			break
		}
	}
	return answers
}

func (t *Tier) fetch(ctx context.Context, asks []fleet.Ask, answers []fleet.Answer, limit time.Duration) (answered bool) {
	token, at := rand.Text(), t.follower.applied.Load()
	commands := make([]command, len(asks))
	for i, ask := range asks {
		// A lease that an invalidation may have overtaken is not waited for. Which tags its value will have is unknown.
		oldestValue := t.latest(ask.Key, nil, false)
		oldestLease, wanted := oldestValue, token
		if ask.Tagged {
			oldestLease = t.latest(ask.Key, nil, true)
		}
		if ask.ReadOnly {
			wanted = ""
		}
		commands[i] = t.entryCommand(ask.Key, "fetch", oldestValue, ask.Declined, wanted, at, t.options.Lease.Milliseconds(), oldestLease)
	}
	replies, late := t.ask(ctx, commands, limit)
	for _, p := range late {
		go t.releaseLate(p, token)
	}
	for i, r := range replies {
		answered = answered || r != nil
		switch a := &answers[i]; item[string](r, 0) {
		case "entry":
			if a.Entry = decodeEntry(item[string](r, 3), asks[i].Shape); a.Entry == nil {
				a.Other = entryID(item[string](r, 3))
			} else {
				a.Entry.Left, a.Entry.Position = item[int64](r, 1), item[int64](r, 2)
			}
		case "busy":
			a.Busy = item[int64](r, 1)
		case "lease":
			a.Lease = &fleet.Lease{Key: asks[i].Key, Shape: asks[i].Shape, Token: token, Position: at}
			t.leases.hold(a.Lease)
		}
	}
	return answered
}

// releaseLate gives back the leases that were granted after their load had stopped waiting, or the fleet would wait them out.
func (t *Tier) releaseLate(late *parcel, token string) {
	<-late.done
	var commands []command
	for i, cmd := range late.replies {
		if item[string](replyOf(cmd), 0) == "lease" {
			commands = append(commands, command{script: entryScript, key: late.commands[i].key, args: []any{"release", token}})
		}
	}
	t.post(commands)
}

// Settle implements [fleet.Tier]. If Redis fails, the leases run out.
func (s *service) Settle(outcomes []fleet.Outcome) {
	var (
		t        = (*Tier)(s)
		commands []command
		bytes    int
	)
	for i, o := range outcomes {
		lease := o.Lease
		t.leases.drop(lease)
		switch e := o.Entry; {
		case e != nil && len(e.Value) <= maxValue:
			data := encodeEntry(e, lease.Shape)
			put := t.entryCommand(lease.Key, "put", lease.Token, lease.Position, e.Left, data)
			put.bytes = len(data)
			commands, bytes = append(commands, put), bytes+put.bytes
		case e != nil, o.Erase:
			commands = append(commands, t.entryCommand(lease.Key, "withdraw", lease.Token))
		default:
			commands = append(commands, t.entryCommand(lease.Key, "release", lease.Token))
		}
		if bytes >= pipeBytes || len(commands) == pipeCommands || i == len(outcomes)-1 {
			t.post(commands)
			commands, bytes = nil, 0
		}
	}
}

func (t *Tier) renewLeases() {
	t.every(t.options.Lease/3, func() {
		for held := range slices.Chunk(t.leases.all(), pipeCommands) {
			commands := make([]command, len(held))
			for i, lease := range held {
				commands[i] = t.entryCommand(lease.Key, "renew", lease.Token, t.options.Lease.Milliseconds())
			}
			replies, _ := t.ask(t.life, commands, t.options.Lease)
			for i, r := range replies {
				if item[string](r, 0) == "lost" {
					t.leases.drop(held[i])
				}
			}
		}
	})
}

func (t *Tier) abandonLeases() {
	var outcomes []fleet.Outcome
	for _, lease := range t.leases.all() {
		outcomes = append(outcomes, fleet.Outcome{Lease: lease})
	}
	(*service)(t).Settle(outcomes)
}
