package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

const (
	batchRounds = 11
	batchSlice  = 20 * time.Millisecond
	fewRounds   = 5 // where a turn is a whole job, or its data is dear
)

const batchMethod = ` Worst ratio first. Rows that use the same data share a process for each entrant, and a timed row has at most 11
rounds of 20 ms, so these figures are for finding what is slow; they are noisier than the other tables'.`

// A batch is rows with the same entrants, each of which does them all in one process, so that they can share data.
type batch struct {
	rounds int // the most that a timed row gets
	rows   []row
}

// batchTable is a table that prints its rows when all have run, in the order of their ratios: worse is -1 if a low ratio
// is bad, and 1 if a high one is.
func batchTable(s settings, title, legend string, worse float64, batches ...batch) table {
	s.Slice = min(s.Slice, batchSlice)
	t := table{title: title, legend: legend + batchMethod}
	for _, b := range batches {
		for _, r := range b.rows {
			var entrants []entrant
			for _, e := range r.entrants {
				entrants = append(entrants, entrant{name: e.name, describe: b.server(s, e.name)})
			}
			r.entrants = entrants
			t.rows = append(t.rows, r)
		}
	}
	t.printer = func(w io.Writer, s settings, chosen table) error {
		var all []outcome
		for _, b := range batches {
			outcomes, err := b.run(s)
			if err != nil {
				return err
			}
			all = append(all, outcomes...)
		}
		slices.SortStableFunc(all, func(a, b outcome) int { return cmp.Compare(worse*b.ratio(), worse*a.ratio()) })
		err := chosen.printHead(w)
		for i := 0; i < len(all) && err == nil; i++ {
			_, err = io.WriteString(w, line(all[i].cells(all[i].scored, chosen.columns())))
		}
		return err
	}
	return t
}

// An outcome is a row that has run.
type outcome struct {
	row
	scored results
}

func (o outcome) ratio() float64 {
	peer, ran := o.scored[o.target.peer]
	if !ran {
		return 1
	}
	return quantile(ratios(o.scored[seawallName], peer), 0.5)
}

// chosen gives the rows to run, with their numbers of rounds. Both sides of a pipe follow it, turn by turn.
func (b batch) chosen(s settings) iter.Seq2[row, int] {
	return func(yield func(row, int) bool) {
		for _, r := range (table{rows: b.rows}).only(regexp.MustCompile(s.Run), s.Peers).rows {
			rounds := 1
			if r.timed() {
				rounds = min(s.Rounds, b.rounds)
			}
			if !yield(r, rounds) {
				return
			}
		}
	}
}

func (b batch) run(s settings) (all []outcome, err error) {
	var names []string
	processes := map[string]*process{}
	defer func() {
		for _, p := range processes {
			err = errors.Join(err, p.end())
		}
	}()
	for r, rounds := range b.chosen(s) {
		for _, e := range r.entrants[len(names):] {
			p, err := startProcess(job{Settings: s, Row: r.name, Entrant: e.name})
			if err == nil {
				names, processes[e.name] = append(names, e.name), p
				_, err = p.await()
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", r.name, e.name, err)
			}
		}
		turn := func(name string) (reading, error) { return processes[name].turn() }
		var scored results
		if _, err = alternate(names, 1, turn); err == nil { // the turn in which they get ready
			scored, err = alternate(names, rounds, turn)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		all = append(all, outcome{r, scored})
	}
	return all, nil
}

// server returns an entrant's turns for all of the batch: for each row, one to get ready and then one for each round.
func (b batch) server(s settings, name string) func() (reading, error) {
	var queue []func() (reading, error)
	plan := func() {
		for r, rounds := range b.chosen(s) {
			var turn func() (reading, error)
			var profile *os.File
			queue = append(queue, func() (_ reading, err error) {
				if turn, err = r.entrant(name).ready(s); err == nil && s.CPUProfile != "" && name == seawallName {
					if profile, err = os.Create(s.CPUProfile); err == nil {
						err = pprof.StartCPUProfile(profile)
					}
				}
				return reading{}, err
			})
			for round := range rounds {
				queue = append(queue, func() (reading, error) {
					got, err := turn()
					if round == rounds-1 && profile != nil {
						pprof.StopCPUProfile()
						err = errors.Join(err, profile.Close())
					}
					return got, err
				})
			}
		}
	}
	return func() (reading, error) {
		if queue == nil {
			plan()
		}
		turn := queue[0]
		queue = queue[1:]
		return turn()
	}
}

// ready prepares an entrant that has prepare, drive or measure, and returns its turn.
func (e *entrant) ready(s settings) (func() (reading, error), error) {
	if e.prepare != nil {
		steps, err := e.prepare()
		if err != nil {
			return nil, err
		}
		runtime.GC()
		return func() (reading, error) { return runSlice(steps, s.Slice), nil }, runSlice(steps, s.Slice).Tally.err()
	}
	turn, err := e.measure, error(nil)
	if e.drive != nil {
		turn, err = e.drive()
	}
	return func() (reading, error) {
		figure, err := turn()
		return reading{Figure: figure}, err
	}, err
}
