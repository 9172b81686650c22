package remote_test

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/seawall/seawall/guard"
)

// dice are a seeded source of chance for many goroutines.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
}

func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.random.IntN(sides)
}

func (d *dice) oneIn(n int) bool { return d.roll(n) == 0 }

// dawdle often takes no time, and seldom as much as longest.
func (d *dice) dawdle(longest time.Duration) {
	if d.oneIn(2) {
		time.Sleep(longest >> d.roll(8))
	}
}

const historyIDs = 3

// A history is a source that keeps every version of its rows. A row's value is its version, which also decides its tag and
// whether it is deleted.
type history struct {
	*dice
	lag, slowest time.Duration

	mu      sync.Mutex
	commits [historyIDs][]time.Time // of the versions from 1
}

func deleted(version int) bool { return version%5 == 0 }

func tagsOfVersion(_, version int) []string { return []string{strconv.Itoa(version / 2 % 4)} }

func (h *history) commit(id int) (version int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commits[id] = append(h.commits[id], time.Now())
	return len(h.commits[id])
}

// version returns a row's on a replica that is so far behind.
func (h *history) version(id int, behind time.Duration) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	version := len(h.commits[id])
	for behind > 0 && version > 0 && time.Since(h.commits[id][version-1]) < behind {
		version--
	}
	return version
}

func (h *history) loadMany(_ context.Context, ids []int) (map[int]int, error) {
	h.dawdle(h.slowest)
	defer h.dawdle(h.slowest)
	rows := map[int]int{}
	for _, id := range ids {
		if version := h.version(id, h.lag); !deleted(version) {
			rows[id] = version
		}
	}
	return rows, nil
}

func (h *history) load(ctx context.Context, id int) (int, error) {
	if rows, _ := h.loadMany(ctx, []int{id}); len(rows) > 0 {
		return rows[id], nil
	}
	return 0, guard.ErrNotFound
}

func (h *history) ids(context.Context) iter.Seq2[int, error] {
	ids := slices.DeleteFunc([]int{0, 1, 2}, func(id int) bool { return deleted(h.version(id, 0)) })
	h.dawdle(h.slowest)
	return listed(ids)
}

func listed(ids []int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		slices.Values(ids)(func(id int) bool { return yield(id, nil) })
	}
}
