package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// A step does a few hundred operations: enough that calling it and reading the clock cost nothing beside them.
type step func() tally

// A tally counts operations, the reads among them that missed, and those that failed or gave a wrong answer.
type tally struct {
	Ops, Misses, Wrong int64
}

func (t *tally) add(other tally) {
	t.Ops += other.Ops
	t.Misses += other.Misses
	t.Wrong += other.Wrong
}

func (t *tally) check(ok bool) {
	if !ok {
		t.Wrong++
	}
}

func (t tally) err() error {
	if t.Wrong > 0 {
		return fmt.Errorf("%d wrong results in %d operations", t.Wrong, t.Ops)
	}
	return nil
}

func (t tally) missPercent() float64 { return 100 * float64(t.Misses) / float64(t.Ops) }

// A reading is the outcome of one turn.
type reading struct {
	Figure float64
	Tally  tally
	Note   string // printed after the figure
}

// runSlice repeats each step in a goroutine of its own for d. Its figure is millions of operations a second.
func runSlice(steps []step, d time.Duration) reading {
	tallies := make([]tally, len(steps))
	var wg sync.WaitGroup
	start := time.Now()
	for i, step := range steps {
		wg.Go(func() {
			sum := step()
			for time.Since(start) < d {
				sum.add(step())
			}
			tallies[i] = sum
		})
	}
	wg.Wait()
	elapsed := time.Since(start)
	var total tally
	for _, t := range tallies {
		total.add(t)
	}
	return reading{Figure: float64(total.Ops) / elapsed.Seconds() / 1e6, Tally: total}
}

// alternate gives each entrant one turn a round, so that a change in the machine's speed reaches all of them.
// The order is reversed every round, so that a steady drift favours neither end.
func alternate(names []string, rounds int, turn func(name string) (reading, error)) (results, error) {
	scored := results{}
	order := slices.Clone(names)
	for range rounds {
		for _, name := range order {
			got, err := turn(name)
			if err == nil {
				err = got.Tally.err()
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			r := scored[name]
			r.figures = append(r.figures, got.Figure)
			r.tally.add(got.Tally)
			r.note = got.Note
			scored[name] = r
		}
		slices.Reverse(order)
	}
	return scored, nil
}

// ratios returns a's figure over b's for each round.
func ratios(a, b result) []float64 {
	each := make([]float64, len(a.figures))
	for i := range each {
		each[i] = a.figures[i] / b.figures[i]
	}
	return each
}

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	below, above := sorted[int(at)], sorted[min(int(at)+1, len(sorted)-1)]
	return below + (above-below)*(at-float64(int(at)))
}

// rateRatio alternates two sets of steps in this process, and returns the median of a's throughput over b's.
func rateRatio(a, b []step, rounds int, d time.Duration) (float64, error) {
	steps := map[string][]step{"first": a, "second": b}
	scored, err := alternate([]string{"first", "second"}, rounds, func(name string) (reading, error) { return runSlice(steps[name], d), nil })
	if err != nil {
		return 0, err
	}
	return scored.ratio("first", "second"), nil
}
