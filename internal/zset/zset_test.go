package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/cell/celltest"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/packed"
)

func collect(z ZSet, from, to int, reverse bool) []Pair {
	pairs := []Pair{}
	z.Walk(from, to, reverse, func(member string, score float64) bool {
		pairs = append(pairs, Pair{member, score})
		return true
	})
	return pairs
}

// audit checks the invariants of the large form, and returns its members.
func audit(t *testing.T, l *large) []Pair {
	t.Helper()
	var (
		bytes, entryBytes int64
		previous          *node
		visit             func(n *node) int
	)
	holds := func(ok bool, invariant string) {
		if !ok {
			require.Fail(t, "broken invariant", invariant)
		}
	}
	visit = func(n *node) (count int) {
		bytes += n.size()
		holds(n.n >= minKeys || n == l.order.root || n == l.order.last && n.n > 0, "nodes are a third full")
		for i := n.n; i < width; i++ {
			holds(n.entries[i] == nil && math.IsInf(n.scores[i], 1) && (n.branch == nil || n.children[i] == nil), "free keys are clear")
		}
		for i, e := range n.entries[:n.n] {
			holds(e.score == n.scores[i] && l.find(byMember{}.Hash(e), e.member()).entry == e, "the tree agrees with the table")
			if n.branch == nil {
				entryBytes += int64(entrySize(e.member()))
				count++
			} else {
				holds(e == n.children[i].entries[0] && n.counts[i] == visit(n.children[i]), "a parent describes its child")
				count += n.counts[i]
			}
		}
		if n.branch == nil {
			holds(n.prev == previous && (previous == nil || previous.next == n), "leaves are linked")
			previous = n
		}
		return count
	}
	require.Equal(t, l.members.Len(), visit(l.order.root))
	holds(previous == l.order.last && previous.next == nil, "the last leaf is known")
	require.Equal(t, []int64{bytes, entryBytes}, []int64{l.order.bytes, l.entryBytes})
	pairs := collect(Of(&cell.Cell{Large: l}), 0, l.members.Len(), false)
	for i := 1; i < len(pairs); i++ {
		holds(before(pairs[i-1].Member, pairs[i-1].Score, pairs[i].Member, pairs[i].Score), "members are in order")
	}
	return pairs
}

func randomScore(r *rand.Rand, spread int) float64 {
	if spread > 1 && r.IntN(20) == 0 {
		return []float64{math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64, r.NormFloat64()}[r.IntN(5)]
	}
	return float64(r.IntN(spread))
}

func TestAgreesWithASortedSlice(t *testing.T) {
	for _, shape := range []struct{ members, spread, padding, steps int }{
		{12, 5, 0, 2000}, {100, 1000, 0, 2000}, {100, 50, 200, 2000}, {400, 1, 0, 4000}, {1000, 20, 0, 8000}, {9000, 1 << 20, 0, 30000},
	} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			r, z := rand.New(rand.NewPCG(3, 4)), Of(new(cell.Cell))
			model, scores := []Pair{}, map[string]float64{}
			count := func(accept func(Pair) bool) int {
				n, _ := slices.BinarySearchFunc(model, 0, func(p Pair, _ int) int { return 1 - 2*one(accept(p)) })
				return n
			}
			rank := func(member string, score float64) int {
				return count(func(p Pair) bool { return before(p.Member, p.Score, member, score) })
			}
			for step := range shape.steps {
				id, score := r.IntN(shape.members), randomScore(r, shape.spread)
				member := strings.TrimPrefix(fmt.Sprint(id), "0") + strings.Repeat("x", id%2*shape.padding)
				old, had := scores[member]
				at, gotScore, found := z.Rank(member)
				if found != had || had && (at != rank(member, old) || gotScore != old) {
					require.Failf(t, "wrong rank", "step %d, member %q", step, member)
				}
				if had {
					model = slices.Delete(model, at, at+1)
					delete(scores, member)
				}
				if shrinking := step > shape.steps*2/3; r.IntN(10) < 1+8*one(shrinking) {
					require.Equal(t, had, z.Remove(member))
				} else {
					if had && shape.spread > 1 && r.IntN(2) == 0 {
						score = old + float64(r.IntN(2*shape.spread/100+3)-shape.spread/100-1)
					}
					z.Set(member, score)
					model, scores[member] = slices.Insert(model, rank(member, score), Pair{member, score}), score
				}
				if step%(shape.steps/100) != 0 {
					continue
				}
				from := r.IntN(len(model) + 1)
				to := from + r.IntN(min(len(model)-from, shape.members/30+2)+1)
				backwards := collect(z, from, to, true)
				slices.Reverse(backwards)
				require.Equal(t, model[from:to], backwards)
				require.Equal(t, count(func(p Pair) bool { return p.Score < score }), z.CountBelow(score, false))
				require.Equal(t, count(func(p Pair) bool { return p.Score <= score }), z.CountBelow(score, true))
				if shape.spread == 1 {
					require.Equal(t, count(func(p Pair) bool { return p.Member < member }), z.CountBelowMember(member, false))
					require.Equal(t, count(func(p Pair) bool { return p.Member <= member }), z.CountBelowMember(member, true))
				}
				z.RemoveRanks(from, to)
				for _, p := range model[from:to] {
					delete(scores, p.Member)
				}
				model = slices.Delete(model, from, to)
				require.True(t, slices.Equal(model, collect(z, 0, z.Len(), false)), "step %d", step)
				if l := z.large(); l != nil {
					audit(t, l)
				} else {
					require.NoError(t, CheckPacked(&z.cell.Packed))
				}
			}
		})
	}
}

func TestLargeKeepsTheCellContract(t *testing.T) {
	celltest.Check(t, newLarge(), 400, func(r *rand.Rand, l *large, rec *change.Recorder) {
		z, member := Of(&cell.Cell{Large: l, Rec: rec}), fmt.Sprint(r.IntN(500))
		switch r.IntN(20) {
		case 0:
			from := r.IntN(z.Len() + 1)
			z.RemoveRanks(from, min(z.Len(), from+r.IntN(12)))
		case 1, 2:
			z.Remove(member)
		default:
			z.Set(member, randomScore(r, 50))
		}
	}, func(l *large) []Pair { return audit(t, l) })
}

func filled(n int) ZSet {
	pairs := make([]Pair, n)
	for i := range pairs {
		pairs[i] = Pair{fmt.Sprint("member:", i), float64(i)}
	}
	z := Of(new(cell.Cell))
	Fill(z.cell, pairs, cell.Cell{})
	return z
}

func TestSortedOrdersByScoreAndThenMember(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, n := range []int{0, 1, 2, 12, 13, 100, 1001} {
		want := make([]Pair, n)
		for i := range want {
			want[i] = Pair{fmt.Sprintf("%d%04d", i%3, n-i), float64(i / 3)}
		}
		shuffled, reversed := slices.Clone(want), slices.Clone(want)
		r.Shuffle(n, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		slices.Reverse(reversed)
		for _, pairs := range [][]Pair{shuffled, reversed, slices.Clone(want)} {
			require.Equal(t, want, Sorted(pairs))
		}
	}
}

func TestOrderedInputFillsItsLeaves(t *testing.T) {
	source := filled(100 * width).large()
	clone, _ := cell.Clone(source).(*large)
	rebuilt, _ := cell.Rebuild(source).(*large)
	for _, l := range []*large{source, clone, rebuilt} {
		assert.Len(t, audit(t, l), 100*width)
		for leaf := l.order.last; leaf != nil; leaf = leaf.prev {
			require.Equal(t, width, leaf.n)
		}
	}
}

func TestShrinkingGivesMemoryBack(t *testing.T) {
	z := filled(20000)
	z.RemoveRanks(5, z.Len()-5)
	assert.Len(t, audit(t, z.large()), 10)
	assert.Less(t, z.large().Size(), int64(3000))
}

func TestTakesTheLargeFormPastEitherLimit(t *testing.T) {
	z := filled(MaxPacked)
	z.Set("member:0", 0.1)
	assert.Nil(t, z.large())
	z.Set("another", 1)
	assert.Len(t, audit(t, z.large()), MaxPacked+1)

	z = Of(new(cell.Cell))
	Fill(z.cell, []Pair{{strings.Repeat("x", packed.MaxBytes), 1}}, cell.Cell{})
	assert.NotNil(t, z.large())
}

func TestACursorGoesFromTheScoreToTheEnd(t *testing.T) {
	z := filled(1000)
	for _, from := range []int{0, 3, width, 999, 1000} {
		cursor := z.Seek(float64(from))
		z.Walk(from, 1000, false, func(member string, score float64) bool {
			got, ok := cursor.Next()
			return assert.True(t, ok && got == score && cursor.Member() == member, "at %v", score)
		})
		_, ok := cursor.Next()
		assert.False(t, ok)
	}
}

func TestCheckPackedRefusesWhatNoSetHolds(t *testing.T) {
	for name, elements := range map[string][]string{
		"no score":      {"a"},
		"NaN":           {"a", "\x7f\xf8"},
		"negative zero": {"a", "\x80"},
		"trailing zero": {"a", "\x40\x00"},
		"long score":    {"a", "123456789"},
		"out of order":  {"a", "\x40", "b", ""},
		"twice":         {"a", "", "a", "\x40"},
	} {
		var l packed.List
		l.Splice(0, 0, elements...)
		assert.ErrorIs(t, CheckPacked(&l), change.ErrMalformed, name)
	}
}
