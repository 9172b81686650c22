package main

import (
	"cmp"
	"io"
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
func batchTable(title, legend string, worse float64, batches ...batch) table {
	t := table{title: title, legend: legend + batchMethod, longestSlice: batchSlice}
	for _, b := range batches {
		t.rows = append(t.rows, b.rows...)
	}
	t.printer = func(w io.Writer, s settings, chosen table) error {
		var all []outcome
		for _, b := range batches {
			outcomes, err := b.run(s, chosen)
			if err != nil {
				return err
			}
			all = append(all, outcomes...)
		}
		slices.SortStableFunc(all, func(a, b outcome) int { return cmp.Compare(worse*b.ratio(), worse*a.ratio()) })
		if err := chosen.printHead(w); err != nil {
			return err
		}
		return chosen.printRows(w, all)
	}
	return t
}

// run runs those of the batch's rows that chosen has.
func (b batch) run(s settings, chosen table) ([]outcome, error) {
	var rows []row
	for _, r := range b.rows {
		if r := chosen.row(r.name); r != nil {
			rows = append(rows, *r)
		}
	}
	s.Rounds = min(s.Rounds, b.rounds)
	return runRows(s, rows...)
}

func (o outcome) ratio() float64 {
	if _, ran := o.scored[o.target.peer]; !ran {
		return 1
	}
	return o.scored.ratio(seawallName, o.target.peer)
}
