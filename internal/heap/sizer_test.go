package heap

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type node struct {
	next *node
	_    [3]int64
}

type profile struct {
	name   string
	tags   []string
	scores []float64
	attrs  map[string]string
	boss   *profile
	joined time.Time
}

func text(i, n int) string { return strings.Clone(fmt.Sprintf("%0*d", n, i)) }

func newProfile(i int) profile {
	p := profile{name: text(i, 20), scores: make([]float64, i%9, 9), attrs: map[string]string{}, joined: time.Now()}
	for j := range i % 40 {
		p.tags = append(p.tags, text(j, 18))
		p.attrs[text(j, 16)] = text(j, 40)
	}
	return p
}

func newList(n int) *node {
	var head *node
	for range n {
		head = &node{next: head}
	}
	return head
}

func newMap[V any](n int) map[int64]V {
	m := map[int64]V{}
	for i := range int64(n) {
		m[i] = *new(V)
	}
	return m
}

func sizeOf[T any](v T) int64 { return Sizer[T]()(&v) }

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func compareWithLiveHeap[T any](t *testing.T, name string, build func(i int) T) {
	t.Helper()
	compareSample(t, name, 2<<20, build)
}

func compareSample[T any](t *testing.T, name string, bytes int64, build func(i int) T) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		values := make([]T, 1+bytes/sizeOf(build(20)))
		before := liveHeap()
		for i := range values {
			values[i] = build(i)
		}
		live := liveHeap() - before
		size, total := Sizer[T](), int64(0)
		for i := range values {
			total += size(&values[i])
		}
		t.Logf("measured %d, live %d", total, live)
		assert.InEpsilon(t, live, total, 0.05)
	})
}

func TestSizesMatchTheLiveHeap(t *testing.T) {
	compareWithLiveHeap(t, "strings", func(i int) string { return text(i, 16+i%300) })
	compareWithLiveHeap(t, "large bytes", func(i int) []byte { return make([]byte, 10, 100<<10+i) })
	compareWithLiveHeap(t, "slices and maps", newProfile)
	compareWithLiveHeap(t, "pointers", func(i int) *profile { return &profile{boss: new(newProfile(i))} })
	compareWithLiveHeap(t, "lists", func(i int) *node { return newList(i % 50) })
	compareWithLiveHeap(t, "objects with headers", func(int) []*node { return make([]*node, 128) })
	compareWithLiveHeap(t, "arrays", func(i int) [2][2]*node { return [2][2]*node{{newList(2)}, {nil, newList(i % 5)}} })
	compareWithLiveHeap(t, "interfaces", func(i int) map[string]any {
		return map[string]any{
			text(0, 16): text(i, 30), text(1, 16): newList(3), text(2, 16): nil, text(3, 16): newProfile(i % 4),
			text(4, 16): []any{newMap[int](2), struct{ n *node }{newList(1)}, fmt.Errorf("failure number %d", i)},
		}
	})
	compareWithLiveHeap(t, "sets", func(int) map[int64]struct{} { return newMap[struct{}](100) })
	compareWithLiveHeap(t, "maps of large values", func(int) map[int64][200]byte { return newMap[[200]byte](20) })
	for _, n := range []int{0, 8, 9, 14, 15, 896, 897, 1792, 3000, 50_000} {
		compareWithLiveHeap(t, fmt.Sprint("maps of ", n), func(int) map[int64]int64 { return newMap[int64](n) })
	}
	// Whether a table of this map has split is down to the runtime's random seed, so it takes many to average out.
	compareSample(t, "maps that are splitting", 32<<20, func(int) map[int64]int64 { return newMap[int64](7000) })
}

func TestTypesThatLeadNowhereHaveNoSizer(t *testing.T) {
	assert.Nil(t, Sizer[[4]int]())
	assert.Nil(t, Sizer[[0]string]())
	assert.Nil(t, Sizer[time.Time]())
	assert.Nil(t, Sizer[struct {
		F func()
		C chan int
	}]())
}

func TestZeroValuesHaveNoSize(t *testing.T) {
	assert.Zero(t, sizeOf(""))
	assert.Zero(t, sizeOf(profile{}))
	assert.Zero(t, sizeOf[any]((*node)(nil)))
	assert.Zero(t, sizeOf(make([]struct{}, 1<<30)))
}

func TestLongListsDoNotOverflowTheStack(t *testing.T) {
	assert.Equal(t, 1_000_000*sizeOf(&node{}), sizeOf(newList(1_000_000)))
}

func TestCyclesAreCountedOnce(t *testing.T) {
	ring := newList(2)
	ring.next.next = ring
	assert.Equal(t, 2*sizeOf(&node{}), sizeOf(ring))
	assert.Equal(t, sizeOf(&node{}), Sizer[node]()(ring), "the root is not counted")

	type tree map[int]tree
	m := tree{}
	m[0] = m
	assert.Equal(t, sizeOf(tree{0: nil}), sizeOf(m))

	type nest []nest
	s := make(nest, 1)
	s[0] = s
	assert.Equal(t, sizeOf(make(nest, 1)), sizeOf(s))

	var self any
	self = &self
	assert.Equal(t, sizeOf(new(any)), sizeOf(self))
}

func TestSharedMemoryIsCountedOnce(t *testing.T) {
	type fork struct{ left, right *fork }
	var top *fork
	for range 100 {
		top = &fork{top, top}
	}
	assert.Equal(t, 100*sizeOf(&fork{}), sizeOf(top))

	long := text(0, 1000)
	assert.Equal(t, sizeOf(long), sizeOf([2]string{long, long}))

	all := []*node{{}, {}, {}, {}, {}, {}}
	assert.Equal(t, sizeOf(all), sizeOf([3][]*node{all[2:4], all[:1], all[5:]}))
}

func TestOrdinaryValuesAreMeasuredWithoutAllocating(t *testing.T) {
	type order struct {
		lines []*profile
		extra any
	}
	v := order{extra: text(0, 20)}
	for i := range 100 {
		v.lines = append(v.lines, new(newProfile(i)))
	}
	size := Sizer[order]()
	// Under the race detector, pools drop what they are given at random.
	fewest := testing.AllocsPerRun(1, func() { size(&v) })
	for range 20 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() { size(&v) }))
	}
	assert.Zero(t, fewest)
}

func TestNothingIsRetained(t *testing.T) {
	size := Sizer[map[int]*node]()
	m := &map[int]*node{1: newList(3)}
	ref := weak.Make((*m)[1])
	require.Positive(t, size(m))
	runtime.GC()
	assert.Nil(t, ref.Value())
	runtime.KeepAlive(size)
}

func TestOneSizerServesManyGoroutines(t *testing.T) {
	var v any = []any{newProfile(30), newList(10)}
	size, want := Sizer[any](), sizeOf(v)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 100 {
				assert.Equal(t, want, size(&v))
			}
		})
	}
	wg.Wait()
}

func BenchmarkSizer(b *testing.B) {
	b.Run("string", func(b *testing.B) { benchmarkSizer(b, text(0, 64)) })
	b.Run("profile", func(b *testing.B) { benchmarkSizer(b, newProfile(4)) })
}

func benchmarkSizer[T any](b *testing.B, v T) {
	b.Helper()
	size := Sizer[T]()
	for b.Loop() {
		size(&v)
	}
}
