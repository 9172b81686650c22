package guard_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// A way is how a loader is read and how it loads. The cases hold for all of them.
type way struct {
	name              string
	getMany, loadMany bool
	window            time.Duration
}

var ways = []way{
	{name: "Get and Load"},
	{name: "GetMany and LoadMany", getMany: true, loadMany: true},
	{name: "GetMany and Load", getMany: true},
	{name: "Get and LoadMany in a window", loadMany: true, window: time.Millisecond},
}

// everyWay runs a test in a bubble for each way.
func everyWay(t *testing.T, name string, test func(*testing.T, way)) {
	t.Helper()
	for _, w := range ways {
		bubble(t, strings.TrimPrefix(name+"/"+w.name, "/"), func(t *testing.T) { test(t, w) })
	}
}

// A companion is an absent key that GetMany asks for beside the one under test, so that the batch is a real one. The
// test's source never sees it.
const companion = -1 << 30

// A wayLoader reads one way.
type wayLoader struct {
	*loader
	way
	t *testing.T
}

func (w way) open(t *testing.T, settings config) wayLoader {
	t.Helper()
	return w.openIn(t, openCache(t, seawall.Options{}), settings)
}

// openIn takes settings with a Load, and makes a LoadMany of it if the way has one.
func (w way) openIn(t *testing.T, c *seawall.Cache, settings config) wayLoader {
	t.Helper()
	source := settings.Load
	load := func(ctx context.Context, key int) (int, error) {
		if key == companion {
			return 0, guard.ErrNotFound
		}
		return source(ctx, key)
	}
	settings.Load = load
	if w.loadMany {
		settings.Load, settings.BatchWait, settings.MaxBatch = nil, w.window, 10
		settings.LoadMany = func(ctx context.Context, keys []int) (map[int]int, error) {
			found := map[int]int{}
			for _, key := range keys {
				if value, err := load(ctx, key); err == nil {
					found[key] = value
				} else if !errors.Is(err, guard.ErrNotFound) {
					return nil, err
				}
			}
			return found, nil
		}
	}
	return wayLoader{openIn(t, c, settings), w, t}
}

// outcomeOf returns what Get would have for one of GetMany's keys.
func outcomeOf[V any](key int, found map[int]V, err error) (V, error) {
	value, ok := found[key]
	if ok {
		return value, nil
	}
	if batch, ok := errors.AsType[*guard.BatchError[int]](err); ok {
		err = batch.Failed[key]
	}
	return value, cmp.Or(err, guard.ErrNotFound)
}

func (l wayLoader) read(ctx context.Context, key int) (int, error) {
	if !l.getMany {
		return l.Get(ctx, key)
	}
	found, err := l.GetMany(ctx, []int{companion, key})
	return outcomeOf(key, found, err)
}

func (l wayLoader) want(key, want int) {
	l.t.Helper()
	if got, err := l.read(l.t.Context(), key); err != nil || got != want {
		assert.Failf(l.t, "wrong answer", "key %d: got %d, %v; want %d", key, got, err, want)
	}
}

func (l wayLoader) wantError(key int, want error) {
	l.t.Helper()
	if got, err := l.read(l.t.Context(), key); !errors.Is(err, want) {
		assert.Failf(l.t, "wrong answer", "key %d: got %d, %v; want %v", key, got, err, want)
	}
}

// begin starts a read, and returns when its load is under way.
func (l wayLoader) begin(read func()) (wait func()) {
	wait = meanwhile(read)
	pass(l.window)
	return wait
}

// readAll reads the keys from first up to end, so many at a time, and returns how many have the value 1.
func (l wayLoader) readAll(first, end, atOnce int) int {
	var ones atomic.Int64
	keys := make([]int, end-first)
	for i := range keys {
		keys[i] = first + i
	}
	size := 1
	if l.getMany {
		size = 20
	}
	for round := range slices.Chunk(keys, atOnce) {
		calls := slices.Collect(slices.Chunk(round, size))
		together(len(calls), func(i int) {
			if !l.getMany {
				if value, _ := l.Get(l.t.Context(), calls[i][0]); value == 1 {
					ones.Add(1)
				}
				return
			}
			found, _ := l.GetMany(l.t.Context(), calls[i])
			for _, value := range found {
				if value == 1 {
					ones.Add(1)
				}
			}
		})
	}
	return int(ones.Load())
}
