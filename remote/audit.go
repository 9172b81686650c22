package remote

import (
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

// An audit is a second look at a key that was invalidated at a position. The erasure may have been lost in the failover
// of a Cluster node that does not hold the log. What the audit finds from before that position is invalidated again, for
// any instance that has taken it meanwhile.
type audit struct {
	key fleet.Key
	at  fleet.Position
	due time.Time
}

type audits struct {
	mu      sync.Mutex
	waiting []audit

	failed []audit // of the goroutine that makes them
}

func (a *audits) add(notices []notice, at fleet.Position) {
	due := time.Now().Add(auditAfter)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, n := range notices {
		if slotsOf(n.Change) == nil {
			a.waiting = append(a.waiting, audit{n.Key, at, due})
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
	due = slices.Concat(a.failed, a.waiting[:n])
	a.failed, a.waiting = nil, slices.Delete(a.waiting, 0, n)
	if len(a.waiting) == 0 {
		a.waiting = nil
	}
	return due
}

// audit makes the audits that are due.
func (t *Tier) audit() {
	a := &t.audits
	for due := range slices.Chunk(a.take(), pipeCommands) {
		a.failed = append(a.failed, t.makeAudits(due)...)
	}
	if len(a.failed) > max(auditRoom, t.options.Retries) {
		a.failed = nil
		t.outbox.mu.Lock()
		defer t.outbox.mu.Unlock()
		t.outbox.renewAll(t)
	}
}

func (t *Tier) makeAudits(due []audit) (failed []audit) {
	commands := make([]command, len(due))
	for i, a := range due {
		commands[i] = t.entryCommand(a.key, "audit", a.at)
	}
	replies, _ := t.ask(t.life, commands, t.options.Budget)
	var found []fleet.Change
	for i, a := range due {
		if replies[i] == nil {
			failed = append(failed, a)
		} else if len(replies[i]) > 0 {
			found = append(found, fleet.Change{Kind: fleet.Drop, Key: a.key})
		}
	}
	if found != nil {
		t.outbox.add(t, 0, found, "")
	}
	return failed
}
