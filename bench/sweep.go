package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const sweepLegend = `Every data command, from one goroutine or connection, repeated on the same key and element. Members have 20 to 40 bytes.
A command whose cost should not depend on size also gets a large collection. Where a command uses up its data, the commands under
Then restore it, and both sides are charged for them. Figures are nanoseconds of CPU time (outside Unix, Seawall's are elapsed
time): Redis's by its own count, so that the client cannot limit it, and Seawall's for the whole process, with the collector and,
over the protocol, the client's system calls. Pipelines are encoded beforehand and hold about a millisecond of work, or 1,024
operations. In brackets is how many times faster Seawall is than pipelined Redis doing the same: MULTI and EXEC for a
transaction, EVALSHA for Lua (with no declared keys, so a script holds every shard), and otherwise the bare commands, with no log or limit. The limit is never reached. Each way's result
(a number, or the length of a string or list, unless ~ marks one that varies) is compared with the others' before and after
timing, and a Go call's every time. A sweep of many rows has fewer and shorter rounds than the other tables, all in one process:
it finds slow commands, and -run with up to ten rows measures them with the full -rounds and -slice. -cpuprofile covers all the
chosen rows, with the tags row and way.`

const (
	sweepMiddling = 300
	sweepFewRows  = 10
	sweepWorst    = 20
)

func sweepTable(s settings) table {
	cases := sweepCases(sweepMiddling, false)
	if large := s.Sizes[len(s.Sizes)-1]; large > sweepMiddling {
		cases = append(cases, sweepCases(large, true)...)
	}
	t := table{title: "Every command", legend: sweepLegend}
	for _, c := range cases {
		t.rows = append(t.rows, row{name: c.name, entrants: []entrant{{name: seawallName}, {name: redisName}}})
	}
	t.printer = func(w io.Writer, s settings, chosen table) error {
		return printSweep(w, s, chosen, slices.DeleteFunc(slices.Clone(cases), func(c sweepCase) bool { return chosen.row(c.name) == nil }))
	}
	return t
}

// A sweepScore has operations per microsecond of CPU time, by way.
type sweepScore struct {
	sweepCase
	results
}

// ratio is infinite without both figures, which sorts the row last.
func (s sweepScore) ratio(w sweepWay) float64 {
	if s.results[w.name].figures == nil || s.results[w.peer].figures == nil {
		return math.Inf(1)
	}
	return s.results.ratio(w.name, w.peer)
}

func (s sweepScore) cell(w sweepWay) string {
	if _, ran := s.results[w.name]; !ran {
		return ""
	}
	text := fmt.Sprintf("%.0f", 1000/s.figure(w.name))
	if ratio := s.ratio(w); !math.IsInf(ratio, 1) {
		text += fmt.Sprintf(" (%.2fx)", ratio)
	}
	return text
}

func printSweep(w io.Writer, s settings, t table, cases []sweepCase) error {
	if len(cases) > sweepFewRows {
		s.Rounds, s.Slice = (s.Rounds+4)/5, s.Slice/6
	}
	_, err := fmt.Fprintf(w, "\n## %s\n\n%s This run: %d rounds of %v.\n\n", t.title, t.legend, s.Rounds, s.Slice)
	if err != nil {
		return err
	}
	scores, err := runSweep(s, cases)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, sweepLines(scores)+sweepSummary(scores))
	return err
}

func runSweep(s settings, cases []sweepCase) (scores []sweepScore, err error) {
	var (
		cpu profile
		rig sweepRig
	)
	defer func() { err = errors.Join(err, rig.close(), cpu.stop()) }()
	if err := cpu.start(s.CPUProfile); err != nil {
		return nil, err
	}
	if err := rig.open(s); err != nil {
		return nil, err
	}
	for _, c := range cases {
		scored, err := rig.measure(c, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		scores = append(scores, sweepScore{c, scored})
	}
	return scores, nil
}

// sweepLines puts the worst Go call first.
func sweepLines(scores []sweepScore) string {
	slices.SortStableFunc(scores, func(a, b sweepScore) int { return cmp.Compare(a.ratio(sweepWays[0]), b.ratio(sweepWays[0])) })
	titles := []string{"Work", "Then"}
	for _, w := range sweepWays {
		titles = append(titles, w.name)
	}
	lines := []string{header(titles...)}
	for _, s := range scores {
		_, then, _ := strings.Cut(s.commands, "; ")
		cells := []string{s.name, then}
		for _, w := range sweepWays {
			cells = append(cells, s.cell(w))
		}
		lines = append(lines, line(cells))
	}
	return strings.Join(lines, "")
}

// sweepSummary counts the rows where Redis wins, and lists the worst of the ways other than the plain Go call.
func sweepSummary(scores []sweepScore) string {
	type pair struct {
		score sweepScore
		way   sweepWay
	}
	var others []pair
	var lines []string
	for _, w := range sweepWays {
		compared, slower := 0, 0
		for _, s := range scores {
			if math.IsInf(s.ratio(w), 1) {
				continue
			}
			if compared++; s.ratio(w) < 1 {
				slower++
			}
			if w.name != sweepWays[0].name {
				others = append(others, pair{s, w})
			}
		}
		if compared > 0 {
			lines = append(lines, fmt.Sprintf("- %s: %d of %d are slower than pipelined Redis.\n", w.name, slower, compared))
		}
	}
	if len(others) == 0 {
		return ""
	}
	slices.SortStableFunc(others, func(a, b pair) int { return cmp.Compare(a.score.ratio(a.way), b.score.ratio(b.way)) })
	lines = append(lines, "\n", header("Worst of the other ways", "Work", seawallName, redisName))
	for _, p := range others[:min(sweepWorst, len(others))] {
		lines = append(lines, line([]string{p.way.name, p.score.name[len(sweepPrefix):], p.score.cell(p.way), p.score.cell(sweepWay{name: p.way.peer})}))
	}
	return "\n" + strings.Join(lines, "")
}
