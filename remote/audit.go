package remote

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall/internal/fleet"
)

const (
	// auditAfter outlasts the time for which a primary that is cut off from its replicas takes writes, by default.
	auditAfter = 30 * time.Second
	// auditRoom is the number of audits that wait. The oldest of any more are made early.
	auditRoom = 1 << 16
)

var errUnerased = errors.New("an entry could not be erased in Redis")

// An audit is a second look at a key that was invalidated at a position. The erasure may have failed, or have been lost
// in the failover of a Cluster node that does not hold the log. What the audit finds from before that position is
// invalidated again, for any instance that has taken it meanwhile.
type audit struct {
	key fleet.Key
	at  fleet.Position
	due time.Time
}

type audits struct {
	making sync.Mutex // is held from a take until its retry

	mu      sync.Mutex
	waiting []audit
	due     []audit
}

func (a *audits) add(notices []notice, at fleet.Position, unerased bool) {
	due := time.Now().Add(auditAfter)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, n := range notices {
		if slotsOf(n.Change) != nil {
			continue
		}
		if a.waiting = append(a.waiting, audit{n.Key, at, due}); unerased {
			a.due = append(a.due, audit{key: n.Key, at: at})
		}
	}
}

func (a *audits) take() (due []audit) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, n := time.Now(), max(0, len(a.waiting)-auditRoom)
	for n < len(a.waiting) && a.waiting[n].due.Before(now) {
		n++
	}
	due = append(a.due, a.waiting[:n]...) //nolint:gocritic // a.due is given away
	a.due, a.waiting = nil, slices.Delete(a.waiting, 0, n)
	if len(a.waiting) == 0 {
		a.waiting = nil
	}
	return due
}

func (a *audits) retry(failed []audit) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.due = append(a.due, failed...)
}

// unfinished returns an error if an erasure that failed has not been made up for.
func (a *audits) unfinished() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if slices.ContainsFunc(a.due, func(d audit) bool { return d.due.IsZero() }) {
		return notPropagated(errUnerased)
	}
	return nil
}

// audit makes the audits that are due.
func (t *Tier) audit() {
	t.audits.making.Lock()
	defer t.audits.making.Unlock()
	var failed []audit
	for due := range slices.Chunk(t.audits.take(), pipeCommands) {
		failed = append(failed, t.makeAudits(due)...)
	}
	if len(failed) <= max(auditRoom, t.options.Retries) {
		t.audits.retry(failed)
		return
	}
	t.outbox.mu.Lock()
	defer t.outbox.mu.Unlock()
	t.outbox.renewAll(t)
}

func (t *Tier) makeAudits(due []audit) (failed []audit) {
	commands := make([]command, len(due))
	for i, a := range due {
		commands[i] = t.entryCommand(a.key, "audit", a.at)
	}
	replies, _ := t.ask(t.life, commands, t.options.Budget)
	var found []fleet.Change
	for i, a := range due {
		if replies == nil || replies[i].Err() != nil {
			failed = append(failed, a)
		} else if len(replyOf(replies[i])) > 0 {
			found = append(found, fleet.Change{Kind: fleet.Drop, Key: a.key})
		}
	}
	if found != nil {
		t.outbox.add(t, 0, found, "")
	}
	return failed
}
