package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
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

func (t table) row(name string) *row {
	if i := slices.IndexFunc(t.rows, func(r row) bool { return r.name == name }); i >= 0 {
		return &t.rows[i]
	}
	return nil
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
	if t.longestSlice > 0 {
		s.Slice = min(s.Slice, t.longestSlice)
	}
	if t.printer != nil {
		return t.printer(w, s, t)
	}
	if err := t.printHead(w); err != nil {
		return err
	}
	var all []results
	for _, r := range t.rows {
		ran, err := runRows(s, r)
		if err == nil {
			err = t.printRows(w, ran)
		}
		if err != nil {
			return err
		}
		all = append(all, ran[0].scored)
	}
	if t.summary == nil {
		return nil
	}
	return second(io.WriteString(w, t.summary(all)))
}

func (t table) printHead(w io.Writer) error {
	titles := append([]string{"Work", "Target", "Result", "Verdict"}, t.columns()...)
	return second(fmt.Fprintf(w, "\n## %s\n\n%s\n\n%s", t.title, t.legend, header(titles...)))
}

func (t table) printRows(w io.Writer, ran []outcome) error {
	var text strings.Builder
	for _, o := range ran {
		text.WriteString(line(o.cells(o.scored, t.columns())))
	}
	return second(io.WriteString(w, text.String()))
}

func header(titles ...string) string {
	return line(titles) + "|" + strings.Repeat("---|", len(titles)) + "\n"
}

func commas(n int) string { return humanize.Comma(int64(n)) }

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
		text += fmt.Sprintf(" (%.2fx)", scored.ratio(seawallName, name))
	}
	if own.tally.Misses > 0 {
		text += fmt.Sprintf(", %.1f%% missed", own.tally.missPercent())
	}
	return text
}
