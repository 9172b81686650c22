package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A table is rows that share their columns.
type table struct {
	title, legend string
	rows          []row
	// longestSlice, if set, shortens the turns of a table with many rows.
	longestSlice time.Duration
	// onRedis says that Seawall itself needs a Redis, whatever the peers.
	onRedis bool
	// summary, if set, gives a closing paragraph from the rows' results.
	summary func([]results) string
	// printer, if set, runs and prints the chosen rows of a table that has columns of its own.
	printer func(w io.Writer, s settings, chosen table) error
}

// A row is one piece of work, done by Seawall, which is first, and by the peers that can do it.
// Its name is unique among all tables.
type row struct {
	name     string
	entrants []entrant
	format   string // prints one figure
	target   target
}

// An entrant is one cache's way to do a row's work, in a process of its own. It has prepare or drive if the row is
// timed, and measure if not.
type entrant struct {
	name string
	// prepare returns a step for each goroutine.
	prepare func() ([]step, error)
	// drive returns the turn of an entrant that another program times, which gives millions of operations a second.
	drive   func() (turn func() (float64, error), err error)
	measure func() (float64, error)
	// describe is measure for a figure with a note.
	describe func() (reading, error)
}

// A result is what one entrant scored.
type result struct {
	// figures has millions of operations a second for each round, or the one figure of a row that is not timed.
	figures []float64
	tally   tally
	note    string
}

// results are a row's, by entrant.
type results map[string]result

func (r results) figure(name string) float64 { return quantile(r[name].figures, 0.5) }

// A target is what a row should reach.
type target struct {
	text string
	// met is nil if the row is only for information.
	met func(results) bool
	// peer, if set, is the entrant that Seawall is judged against.
	peer string
}

// timesFaster wants Seawall to have factor times the peer's throughput.
func timesFaster(factor float64, peer string) target {
	return target{fmt.Sprintf("%gx", factor), func(r results) bool {
		return quantile(ratios(r[seawallName], r[peer]), 0.5) >= factor
	}, peer}
}

// and also wants other, if its peer ran.
func (t target) and(other target) target {
	return target{fmt.Sprintf("%s; %s %s", t.text, other.text, other.peer), func(r results) bool {
		_, ran := r[other.peer]
		return t.met(r) && (!ran || other.met(r))
	}, t.peer}
}

// between wants Seawall's own figure to be from low to high.
func between(text string, low, high float64) target {
	return target{text: text, met: func(r results) bool {
		return low <= r.figure(seawallName) && r.figure(seawallName) <= high
	}}
}

func (t target) verdict(r results) string {
	if _, ran := r[t.peer]; t.met == nil || t.peer != "" && !ran {
		return ""
	}
	return verdict(t.met(r))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

// only returns t with the rows that match pattern, and in them Seawall and the given peers.
func (t table) only(pattern *regexp.Regexp, peers []string) table {
	var rows []row
	for _, r := range t.rows {
		if pattern.MatchString(r.name) {
			r.entrants = slices.DeleteFunc(slices.Clone(r.entrants), func(e entrant) bool {
				return e.name != seawallName && !slices.Contains(peers, e.name)
			})
			rows = append(rows, r)
		}
	}
	t.rows = rows
	return t
}

func (t table) columns() []string {
	columns := []string{seawallName}
	for _, peer := range allPeers {
		if slices.ContainsFunc(t.rows, func(r row) bool { return r.entrant(peer) != nil }) {
			columns = append(columns, peer)
		}
	}
	return columns
}

func (t table) print(w io.Writer, s settings) error {
	if t.printer != nil {
		return t.printer(w, s, t)
	}
	if t.longestSlice > 0 {
		s.Slice = min(s.Slice, t.longestSlice)
	}
	if err := t.printHead(w); err != nil {
		return err
	}
	var all []results
	for _, r := range t.rows {
		scored, err := r.run(s)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		if _, err := io.WriteString(w, line(r.cells(scored, t.columns()))); err != nil {
			return err
		}
		all = append(all, scored)
	}
	if t.summary == nil {
		return nil
	}
	return second(io.WriteString(w, t.summary(all)))
}

func (t table) printHead(w io.Writer) error {
	titles := append([]string{"Work", "Target", "Result", "Verdict"}, t.columns()...)
	return second(fmt.Fprintf(w, "\n## %s\n\n%s\n\n%s|%s\n", t.title, t.legend, line(titles), strings.Repeat("---|", len(titles))))
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func (r row) timed() bool { return r.entrants[0].prepare != nil || r.entrants[0].drive != nil }

func (r row) entrant(name string) *entrant {
	if i := slices.IndexFunc(r.entrants, func(e entrant) bool { return e.name == name }); i >= 0 {
		return &r.entrants[i]
	}
	return nil
}

func (r row) cells(scored results, columns []string) []string {
	cells := []string{r.name, r.target.text, r.headline(scored), r.target.verdict(scored)}
	for _, name := range columns {
		cells = append(cells, r.cell(scored, name))
	}
	return cells
}

// headline is the figure that the target is about.
func (r row) headline(scored results) string {
	peer, ran := scored[r.target.peer]
	if !ran {
		return fmt.Sprintf(r.format, scored.figure(seawallName))
	}
	each := ratios(scored[seawallName], peer)
	text := fmt.Sprintf("%.2fx", quantile(each, 0.5))
	if r.timed() {
		text += fmt.Sprintf(" (%.2f to %.2f)", quantile(each, 0.25), quantile(each, 0.75))
	}
	return text
}

func (r row) cell(scored results, name string) string {
	own, ran := scored[name]
	if !ran {
		return ""
	}
	text := fmt.Sprintf(r.format, scored.figure(name)) + own.note
	if r.timed() && name != seawallName {
		text += fmt.Sprintf(" (%.2fx)", quantile(ratios(scored[seawallName], own), 0.5))
	}
	if own.tally.Misses > 0 {
		text += fmt.Sprintf(", %.1f%% missed", own.tally.missPercent())
	}
	return text
}
