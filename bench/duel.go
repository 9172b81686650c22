package main

import (
	"sync"
	"time"
)

// A duel is a batch in which Seawall works on an A and otter on a B. Each opens its own once.
type duel[A, B any] struct {
	batch
	ours       func() (A, error)
	theirs     func() (B, error)
	prefix     string // of the rows' names
	goroutines int
	tape       func() []int64
}

func newDuel[A, B any](prefix string, tape func() []int64, ours func() (A, error), theirs func() (B, error)) *duel[A, B] {
	return &duel[A, B]{batch{rounds: batchRounds}, sync.OnceValues(ours), sync.OnceValues(theirs), prefix, goroutines, sync.OnceValue(tape)}
}

func (d *duel[A, B]) add(name string, ours, theirs entrant) {
	ours.name, theirs.name = seawallName, otterName
	d.rows = append(d.rows, row{d.prefix + name, []entrant{ours, theirs}, "%.3gM/s", against(otterName)})
}

// each adds a row of calls that report whether their result was right. A call is given the ids from its place on the
// tape onwards, which are at least callWidth. Slow calls need a low perStep.
func (d *duel[A, B]) each(name string, perStep int, ours func(A, []int64) bool, theirs func(B, []int64) bool) {
	d.add(name, calls(d.ours, ours, d.tape, d.goroutines, perStep), calls(d.theirs, theirs, d.tape, d.goroutines, perStep))
}

const callWidth = 100

func calls[C any](open func() (C, error), call func(C, []int64) bool, tape func() []int64, goroutines, perStep int) entrant {
	return entrant{prepare: func() ([]step, error) {
		c, err := open()
		ids, steps := tape(), make([]step, goroutines)
		for g := range steps {
			start := g * (len(ids) - callWidth) / goroutines
			steps[g] = func() tally {
				t, at := tally{Ops: int64(perStep)}, start
				for range perStep {
					t.check(call(c, ids[at:]))
					if at++; at > len(ids)-callWidth {
						at = 0
					}
				}
				start = at
				return t
			}
		}
		return steps, err
	}}
}

// whole returns an entrant whose turn is one job on so many keys, after a preparation that is not timed.
func whole[C any](open func() (C, error), keys int, before, work func(C) error) entrant {
	return entrant{drive: func() (func() (float64, error), error) {
		c, err := open()
		return func() (float64, error) {
			if err := before(c); err != nil {
				return 0, err
			}
			start := time.Now()
			err := work(c)
			return float64(keys) / max(time.Since(start), 1).Seconds() / 1e6, err
		}, err
	}}
}

func asItIs[C any](C) error { return nil }
