package guard

import (
	"math"
	"sync/atomic"
	"time"
)

// Breaker describes a backend's circuit breaker. While it is open, loads are refused but for a few probes, and the first
// probe that succeeds closes it.
type Breaker struct {
	// Failures is the number of loads of different keys that must fail, with no success between them, to open it.
	// Default 10; [Off] for no breaker.
	Failures int
	// Cooldown is the time before each round of probes. A round has at most four. Default 1 s.
	Cooldown time.Duration
}

// An outcome is what a job says about its source's health.
type outcome bool

const (
	success outcome = true  // a value, a not-found or a permanent error
	failure outcome = false // any other error, a crash, or a timeout
)

const (
	maxSuspects = 4096
	// amnesty is the time without a failure, in milliseconds, after which the suspects are forgotten.
	amnesty = 60_000
	// unsuspected is the rest of a job that has no suspect among its keys.
	unsuspected = math.MaxInt64
)

// probeRests has, for each place in a round, the number of rounds since its last probe that a key needs to take it.
// So keys that always fail, however often they are read, leave a place for a key that has not failed, and take turns
// with the keys that failed only because of the outage. No key probes twice in a round.
func probeRests() [4]int64 { return [...]int64{unsuspected, 32, 1, 1} }

// A breaker tells a source that is down from keys that are bad. It is under its backend's lock.
//
// A key that has failed is a suspect until it succeeds. A job with a suspect among its keys may fail for that key's
// sake, so its failure is no evidence.
type breaker struct {
	threshold int
	cooldown  int64
	troubled  atomic.Bool // a success has something to change; read without the lock

	suspects    map[uint64]int64 // by hash, the round of the key's last probe
	streak      int
	lastFailure int64

	open      bool
	trips     int64
	round     int64
	nextRound int64
	free      [4]bool // the places of this round
}

// report tells the breaker how a job ended. The caller may hold locks that task.refuse takes.
func (b *Backend) report(j *job, o outcome) {
	if b.config.Queue < b.config.Concurrency {
		b.noteLanding(j)
	}
	if b.breaker.threshold == 0 || o == success && !b.breaker.troubled.Load() {
		return
	}
	if b.judge(j, o) {
		// On its own goroutine, so that a slow handler holds up no stripe.
		go b.store.Logger().Warn("seawall: a circuit breaker changed", "backend", b.config.Name, "open", o == failure)
	}
}

// judge reports whether the breaker opened or closed.
func (b *Backend) judge(j *job, o outcome) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	wasOpen := b.breaker.open
	switch {
	case o == success:
		b.breaker.succeed(j.task.keyHashes(), j.probe, b.store.Now())
	case !j.started, j.excused.Load(), j.timedOut && (j.late || j.waits > 0):
		// The fault is the queue's or another load's.
	case b.breaker.fail(j.task.keyHashes(), b.store.Now()):
		b.shed(errOpen, func(*job) bool { return true })
	}
	return b.breaker.open != wasOpen
}

// admitProbe reports whether a job may pass the open breaker. What a probe needs passes too, or it could not succeed.
func (b *Backend) admitProbe(j *job, forProbe bool) bool {
	j.probe = forProbe || b.breaker.takePlace(j.task, b.store.Now())
	return j.probe
}

func (k *breaker) succeed(keys []uint64, probe bool, now int64) {
	if k.open && !probe { // it began before the outage
		return
	}
	k.open, k.streak = false, 0
	for _, key := range keys {
		delete(k.suspects, key)
	}
	if len(k.suspects) == 0 || now-k.lastFailure > amnesty {
		k.suspects = nil
		k.troubled.Store(false)
	}
}

// fail reports whether the failure opens the breaker.
func (k *breaker) fail(keys []uint64, now int64) bool {
	k.lastFailure = now
	if k.open || k.rest(keys) != unsuspected {
		return false
	}
	k.suspect(keys, math.MinInt32)
	if k.streak++; k.streak < k.threshold {
		return false
	}
	k.open, k.nextRound, k.free = true, now+k.cooldown, [4]bool{}
	k.trips++
	return true
}

func (k *breaker) takePlace(t task, now int64) bool {
	if now >= k.nextRound {
		k.round++
		k.nextRound, k.free = now+k.cooldown, [4]bool{true, true, true, true}
	}
	if k.free == [4]bool{} {
		return false
	}
	keys := t.keyHashes()
	rest := k.rest(keys)
	for place, least := range probeRests() {
		if k.free[place] && rest >= least {
			k.free[place] = false
			k.suspect(keys, k.round)
			return true
		}
	}
	return false
}

// rest returns the number of rounds since any of the keys was in a probe.
func (k *breaker) rest(keys []uint64) int64 {
	rest := int64(unsuspected)
	for _, key := range keys {
		if round, ok := k.suspects[key]; ok {
			rest = min(rest, k.round-round)
		}
	}
	return rest
}

func (k *breaker) suspect(keys []uint64, round int64) {
	if k.suspects == nil || len(k.suspects) >= maxSuspects {
		k.suspects = map[uint64]int64{}
	}
	for _, key := range keys {
		k.suspects[key] = round
	}
	k.troubled.Store(true)
}
