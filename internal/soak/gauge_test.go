package soak

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/internal/cachetest"
)

// A sample is what the process held at one time, the model and the client included.
type sample struct {
	heap, goroutines, files int64
	disk                    int64 // the most since the sample before, as the log grows and is dropped in turn
}

type gauges struct {
	samples   []sample
	saves     int
	snapshots map[string]bool
}

// watch samples for the length of the run. It also asks for a snapshot and a backup now and then, rarely enough that the
// log's size causes most snapshots.
func (g *gauges) watch(ctx context.Context, t *testing.T, r *rig) error {
	count := min(max(int(*length/(3*time.Second)), 4), 40)
	began, polls := time.Now(), time.NewTicker(50*time.Millisecond)
	defer polls.Stop()
	t.Log("    time  operations  heap KiB  counted KiB  entries  goroutines  files  disk KiB  evictions  expiries  snapshots")
	for i := 1; i <= count; i++ {
		var s sample
		for more := true; more; more = time.Since(began) < *length*time.Duration(i)/time.Duration(count) {
			select {
			case <-ctx.Done():
				return nil
			case <-polls.C:
				s.disk = max(s.disk, g.measure(r.dir))
			}
		}
		r.busy.Lock()
		files, _ := os.ReadDir("/dev/fd") // Windows has none, and counts 0
		s.heap, s.goroutines, s.files = cachetest.LiveHeap(), int64(runtime.NumGoroutine()), int64(len(files))
		r.busy.Unlock()
		g.samples = append(g.samples, s)
		stats, err := r.cache.Stats()
		if err != nil {
			return err
		}
		t.Logf("%8s %11d %9d %12d %8d %11d %6d %9d %10d %9d %10d", time.Since(began).Round(time.Second), r.steps.Load(),
			s.heap>>10, stats.Memory>>10, stats.Entries, s.goroutines, s.files, s.disk>>10, stats.Evictions, stats.Expiries,
			len(g.snapshots))
		switch i % 4 {
		case 1:
			err = r.cache.Backup(io.Discard)
		case 2:
			g.saves++
			err = r.cache.Save()
		default:
			err = r.cache.Health()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measure returns the bytes in dir, and notes its snapshots.
func (g *gauges) measure(dir string) (bytes int64) {
	for _, entry := range cachetest.Must(os.ReadDir(dir)) {
		if info, err := entry.Info(); err == nil { // a snapshot may have replaced the file
			bytes += info.Size()
		}
		if filepath.Ext(entry.Name()) == ".snap" {
			g.snapshots[entry.Name()] = true
		}
	}
	return bytes
}

// assertLevel compares the last quarter of the run with the second. The first is the warm-up. Medians leave out a sample
// that met a snapshot or a passing connection.
func (g *gauges) assertLevel(t *testing.T) {
	quarter := len(g.samples) / 4
	level := func(name string, percent, slack int64, of func(sample) int64) {
		median := func(samples []sample) int64 {
			figures := make([]int64, len(samples))
			for i, s := range samples {
				figures[i] = of(s)
			}
			slices.Sort(figures)
			return figures[len(figures)/2]
		}
		early, late := median(g.samples[quarter:2*quarter]), median(g.samples[3*quarter:])
		t.Logf("%s: %d in the second quarter, %d in the last", name, early, late)
		assert.LessOrEqual(t, late, early+early*percent/100+slack, name)
	}
	level("heap", 5, 0, func(s sample) int64 { return s.heap })
	level("goroutines", 0, 4, func(s sample) int64 { return s.goroutines })
	level("open files", 0, 4, func(s sample) int64 { return s.files })
	level("disk", 25, 0, func(s sample) int64 { return s.disk })
}
