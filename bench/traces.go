package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

const traceLegend = `The share of requests that miss when one goroutine gets each key and sets it on a miss, with room for a share of the
trace's distinct keys. Result is Seawall's misses over otter's.`

var errNotTrace = errors.New("not one key per line")

// traceTable has three rows for each trace in dir, and none if dir is empty.
func traceTable(dir string) (table, error) {
	t := table{title: "Misses on traces", legend: traceLegend, summary: traceSummary}
	if dir == "" {
		return t, nil
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return t, fmt.Errorf("-traces: %w", err)
	}
	contenders := []contender[stringCache]{seawallStrings, otterStrings, theineStrings, ristrettoStrings}
	notWorse := target{"at most 2 points over otter", func(r results) bool { return pointsOverOtter(r) <= 2 }, otterName}
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if _, _, err := readTrace(path, 100); errors.Is(err, errNotTrace) {
			continue
		} else if err != nil {
			return t, fmt.Errorf("-traces: %s: %w", path, err)
		}
		for _, size := range []struct{ percent, least int }{{1, 200}, {5, 400}, {20, 800}} {
			name := fmt.Sprintf("Trace %s, room for %d%%", file.Name(), size.percent)
			t.rows = append(t.rows, row{name, measured(contenders, replay(path, size.percent, size.least)), "%.2f%%", notWorse})
		}
	}
	if len(t.rows) == 0 {
		return t, fmt.Errorf("-traces: no file in %s has one key per line", dir)
	}
	return t, nil
}

// readTrace returns up to limit requests, with the keys numbered from 0, and the number of distinct keys.
// A file with no key, or with a space or a control character inside a line, is errNotTrace.
func readTrace(path string, limit int) (ids []int64, distinct int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, 0, err
		}
	}
	numbers := map[string]int64{}
	lines := bufio.NewScanner(text)
	for len(ids) < limit && lines.Scan() {
		key := strings.TrimSpace(lines.Text())
		if key == "" {
			continue
		}
		if strings.ContainsFunc(key, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }) {
			return nil, 0, fmt.Errorf("%w: %.40q", errNotTrace, key)
		}
		id, seen := numbers[key]
		if !seen {
			id = int64(len(numbers))
			numbers[key] = id
		}
		ids = append(ids, id)
	}
	if err = lines.Err(); errors.Is(err, bufio.ErrTooLong) || err == nil && len(ids) == 0 {
		err = errNotTrace
	}
	return ids, len(numbers), err
}

// replay gives the percentage of a trace's requests that miss. Each write is applied before the next request, so that
// the figure is the policy's, and no cache gains by holding more than its limit or loses by dropping a write.
func replay(path string, percent, least int) func(contender[stringCache]) (float64, error) {
	return func(c contender[stringCache]) (float64, error) {
		ids, distinct, err := readTrace(path, math.MaxInt)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		cache, err := c.open(room{limit: max(distinct*percent/100, least), synchronous: true})
		if err != nil {
			return 0, err
		}
		s := newScript(ids, 0)
		var total tally
		for i := range ids {
			t := cache.run(s.slice(i, i+1))
			if t.Misses > 0 {
				cache.wait()
			}
			total.add(t)
		}
		return total.missPercent(), total.err()
	}
}

func pointsOverOtter(r results) float64 { return r.figure(seawallName) - r.figure(otterName) }

func traceSummary(rows []results) string {
	if _, ran := rows[0][otterName]; !ran {
		return ""
	}
	var logs, sum float64
	worst := math.Inf(-1)
	for _, r := range rows {
		ratio := r.figure(seawallName) / r.figure(otterName)
		logs += math.Log(ratio)
		sum += ratio
		worst = max(worst, pointsOverOtter(r))
	}
	n := float64(len(rows))
	mean := math.Exp(logs / n)
	return fmt.Sprintf("\nOver these %d rows Seawall misses %.3fx as often as otter (geometric mean; arithmetic %.3fx), and %+.2f points at worst.\n"+
		"Target: 0.95x or fewer, and never 2 points worse: %s.\n", len(rows), mean, sum/n, worst, verdict(mean <= 0.95 && worst <= 2))
}
