package list

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/cell/celltest"
	"github.com/seawall/seawall/internal/change"
)

// contents returns the elements, and fails the test if the invariants do not hold.
func contents(t *testing.T, l List) []string {
	t.Helper()
	if big := l.large(); big != nil {
		position, bytes := big.first, int64(0)
		for _, c := range big.chunks.items() {
			if c.len() == 0 || c.start != position || c.load() > 2*maxBytes || c.extent(c.sizes.items()) != c.end() {
				require.FailNow(t, "broken chunk", "%+v at %d, want %d", c.end(), c.start, position)
			}
			position, bytes = position+c.len(), bytes+c.size()
		}
		if big.spare != nil {
			require.Zero(t, big.spare.held)
			bytes += big.spare.size() + chunkSize
		}
		require.Equal(t, position-big.first, big.count)
		require.Equal(t, bytes, big.bytes)
	}
	return l.Range(0, l.Len())
}

// element draws from few values, so that there are equal ones, of up to about longest bytes.
func element(r *rand.Rand, longest int) string {
	id := r.IntN(12)
	return strings.Repeat(string(rune('a'+id)), id*longest/11)
}

// edit makes a random edit of both l and its model. scale is about the most elements that it adds or drops.
func edit(r *rand.Rand, l List, model []string, longest, scale int) (after []string, popped, want string) {
	end, s := End(r.IntN(2) == 0), element(r, longest)
	flip := func() {
		if end == Left {
			slices.Reverse(model)
		}
	}
	flip()
	switch op, i := r.IntN(16), r.IntN(len(model)+1); {
	case op < 5 || len(model) == 0:
		added := []string{s}
		for range r.IntN(2) * r.IntN(scale) {
			added = append(added, element(r, longest))
		}
		l.Push(end, added...)
		model = append(model, added...)
	case op < 8:
		popped, want, model = l.Pop(end), model[len(model)-1], model[:len(model)-1]
	case op < 10:
		n := min(r.IntN(scale), len(model))
		l.Drop(end, n)
		model = model[:len(model)-n]
	case op < 11:
		limit := []int{1, 3, scale, len(model)}[r.IntN(4)]
		removed := l.Remove(end, s, limit)
		slices.Reverse(model)
		model = slices.DeleteFunc(model, func(e string) bool {
			if e != s || limit == 0 {
				return false
			}
			limit, removed = limit-1, removed-1
			return true
		})
		slices.Reverse(model)
		popped, want = strconv.Itoa(removed), "0"
	case op < 13:
		flip()
		l.Set(i%len(model), s)
		model[i%len(model)] = s
		flip()
	default:
		flip()
		l.Insert(i, s)
		model = slices.Insert(model, i, s)
		flip()
	}
	flip()
	return model, popped, want
}

func TestAListFollowsItsModel(t *testing.T) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 1))
		longest, scale := []int{3, 40, 254, 700}[seed%4], []int{3, 40, 900}[seed%3]
		var (
			l           = Of(new(cell.Cell))
			model       []string
			given, kept []string // what was returned, and what it must still be
		)
		for range 500 {
			var popped, want string
			model, popped, want = edit(r, l, model, longest, scale)
			given, kept = append(given, popped), append(kept, want)
			require.True(t, slices.Equal(model, contents(t, l)), "seed %d", seed)
			if len(model) > 0 {
				i := r.IntN(len(model))
				n := min(r.IntN(4), len(model)-i)
				given, kept = append(append(given, l.At(i)), l.Range(i, n)...), append(append(kept, model[i]), model[i:i+n]...)
			}
		}
		require.Equal(t, kept, given, "seed %d", seed)
		for _, from := range []End{Left, Right} {
			seen := 0
			for i, s := range l.All(from) {
				require.True(t, s == model[i] && (from == Left && i == seen || from == Right && i == len(model)-1-seen))
				seen++
			}
			require.Len(t, model, seen)
		}
	}
}

func TestChangesUndoAndRepeatEdits(t *testing.T) {
	for _, shape := range [][2]int{{2, 3}, {30, 200}, {400, 40}} {
		celltest.Check(t, new(large), 150, func(r *rand.Rand, big *large, rec *change.Recorder) {
			l := Of(&cell.Cell{Large: big, Rec: rec})
			edit(r, l, l.Range(0, l.Len()), shape[0], shape[1])
		}, func(big *large) string { return strings.Join(contents(t, Of(&cell.Cell{Large: big})), ",") })
	}
}

func TestUndoingAMassRemovalSplitsTheChunks(t *testing.T) {
	l := Of(new(cell.Cell))
	l.Push(Right, slices.Repeat([]string{"element"}, 100_000)...)
	l.Insert(500, "other")
	before := contents(t, l)
	l.cell.Rec = new(change.Recorder)
	require.Equal(t, 100_000, l.Remove(Left, "element", l.Len()))
	assert.Less(t, l.large().Size(), int64(2<<10))
	require.Len(t, l.cell.Rec.Inverses, 1)
	require.NoError(t, l.large().Apply(l.cell.Rec.Inverses[0]))
	assert.True(t, slices.Equal(before, contents(t, l)))
}

func TestALongElementIsNeverCopiedAgain(t *testing.T) {
	l := Of(new(cell.Cell))
	l.Push(Right, strings.Repeat("x", 1<<20))
	stored := unsafe.StringData(l.At(0))
	for i := range 3000 {
		l.Insert(i, "the one before")
		l.Insert(i+2, "the one after")
	}
	l.Remove(Left, "the one before", l.Len())
	assert.Same(t, stored, unsafe.StringData(l.Pop(Left)))
}

func TestSizeFollowsTheHeapAsAListGrowsAndShrinks(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, length := range []int{1, 16, 100, 300, 5000} {
		s, l, base := strings.Repeat("x", length), Of(new(cell.Cell)), live()
		for i := range 2 << 20 / length {
			l.Push(i%3 == 0, s)
		}
		assert.InEpsilon(t, live()-base, l.large().Size(), 0.03, "length %d", length)
		if length < longMark {
			assert.Less(t, float64(l.large().Size())/float64(l.Len()), float64(length+1)*1.12, "length %d", length)
		}
		for l.Len() > 2 {
			l.Pop(l.Len()%5 == 0)
		}
		assert.Less(t, l.large().Size(), int64(2500+3*length), "length %d", length)
	}
}

func TestPushesAndPopsReuseTheirRoom(t *testing.T) {
	for _, length := range []int{200, 512, 1000, 1024, 20_000} {
		for _, out := range []End{Left, Right} {
			l := Of(new(cell.Cell))
			l.Push(Right, slices.Repeat([]string{"sixteen bytes ok"}, length)...)
			allocations := testing.AllocsPerRun(1, func() {
				for range 20_000 {
					l.Push(Right, "sixteen bytes ok")
					l.Drop(out, 1)
				}
			})
			assert.Less(t, allocations, 200.0, "length %d, out at %v", length, out)
		}
	}
}

func TestCheckPackedLimitsTheLength(t *testing.T) {
	var c cell.Cell
	assert.ErrorIs(t, CheckPacked(&c.Packed), change.ErrMalformed)
	Of(&c).Push(Left, make([]string, maxPacked)...)
	assert.NoError(t, CheckPacked(&c.Packed))
	c.Packed.Splice(0, 0, "")
	assert.ErrorIs(t, CheckPacked(&c.Packed), change.ErrMalformed)
}
