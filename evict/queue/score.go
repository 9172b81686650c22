package queue

import (
	"math"
	"math/rand/v2"
)

// Scores order the entries of all a cache's ranked queues; the lowest goes first. A hit can only raise a score.
//
// Above its low three bits, a mark in a ranked queue holds a ticket, which tells its item from those that earlier
// entries with the same key left behind. Where hits move the score, the ticket is short and the score's low bits follow.
const (
	ticketShift     = 3
	longTicketMask  = 1<<lowBits - 1
	shortTicketMask = 1<<4 - 1
	scoreShift      = 7
	scoreMask       = 1<<(32-scoreShift) - 1
)

const (
	// lap is how far the clock moves during as many events as the cache has entries. In a smaller cache every event
	// has a time of its own.
	lap = 4096
	// A use counts half as much under LFU after halfLife, and counting stops at 2^maxDoublings uses.
	halfLife     = 4 * lap
	maxDoublings = 10
	// meanWait is the mean of the random policies' scores, above the last victim's.
	meanWait = 1 << 26
)

func (t *Tracker) countsHits() bool { return t.order == byRecency || t.order == byFrequency }

func withScore(word uint32, score int64) uint32 {
	return word&(1<<scoreShift-1) | uint32(score)<<scoreShift
}

// scoreOf returns the highest score possible at time now that ends in the bits that word holds.
func (t *Tracker) scoreOf(word uint32, now int64) int64 {
	if t.order == byFrequency {
		now += (maxDoublings + 1) * halfLife
	}
	return now - (now-int64(word>>scoreShift))&scoreMask
}

// tick counts an event and returns its time. Large caches count a sample, which spares the shared clock.
func (t *Tracker) tick() int64 {
	if n := t.entries.Load(); n > lap && rand.Int64N(n) >= lap {
		return t.clock.Load()
	}
	return t.clock.Add(1)
}

func (t *Tracker) firstScore(deadline int64) int64 {
	switch t.order {
	case byDeadline:
		return deadline
	case byArrival:
		return t.clock.Add(1)
	case byChance:
		// An exponential wait has no memory, so old and new entries are equally likely to be next.
		return t.clock.Load() + int64(rand.ExpFloat64()*meanWait)
	default:
		return t.tick()
	}
}

// afterHit returns the score that a hit gives to a mark, unless the change is not worth a write.
func (t *Tracker) afterHit(word uint32) (score int64, changed bool) {
	now := t.clock.Load()
	lead := t.scoreOf(word, now) - now
	if t.order == byRecency {
		if -lead <= min(t.entries.Load(), lap)/64 {
			return 0, false
		}
		return t.tick(), true
	}
	// The score is the time at which the fading count will be down to one, so it needs no updates to fade.
	if lead >= maxDoublings*halfLife {
		return 0, false
	}
	count := math.Exp2(float64(lead)/halfLife) + 1
	return now + int64(math.Round(math.Log2(count)*halfLife)), true
}
