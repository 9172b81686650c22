package set

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/cell/celltest"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/packed"
)

func integer(r *rand.Rand, choices int) string {
	if r.IntN(100) == 0 {
		edge := int64(math.MinInt64) >> (8 * r.IntN(8))
		return strconv.FormatInt([]int64{edge, edge - 1, ^edge, -edge}[r.IntN(4)], 10)
	}
	return strconv.Itoa(r.IntN(choices) - choices/2)
}

func word(r *rand.Rand, choices int) string {
	if r.IntN(20) == 0 {
		return strings.Repeat("0", []int{0, 2, maxShort, maxShort + 1, 300}[r.IntN(5)])
	}
	return integer(r, choices)
}

func series(prefix string, n int) (members []string) {
	for i := range n {
		members = append(members, prefix+strconv.Itoa(i))
	}
	return members
}

func TestAgreesWithAMap(t *testing.T) {
	for seed := range uint64(8) {
		r, s, model := rand.New(rand.NewPCG(seed, 0)), Of(new(cell.Cell)), map[string]bool{}
		choices, draw, kept := []int{4, 150, 600, 5000}[seed/2], []func(*rand.Rand, int) string{integer, word}[seed%2], map[*string]string{}
		for i := range 16_000 {
			member := draw(r, choices)
			require.Equal(t, model[member], s.Has(member))
			switch growing := i/4000%2 == 0; {
			case r.IntN(8) > 0 == growing:
				require.Equal(t, !model[member], s.Add(member))
				model[member] = true
			case r.IntN(2) == 0 && len(model) > 0:
				popped := s.Pop()
				require.True(t, model[popped])
				delete(model, popped)
				kept[&popped] = strings.Clone(popped)
			default:
				require.Equal(t, model[member], s.Remove(member))
				delete(model, member)
			}
			if require.Equal(t, len(model), s.Len()); i%500 == 0 {
				require.Equal(t, len(model) == 0, s.cell.Empty())
				require.Equal(t, slices.Sorted(maps.Keys(model)), slices.Sorted(s.All))
				require.NoError(t, CheckPacked(&s.cell.Packed))
			}
		}
		for member, want := range kept {
			require.Equal(t, want, *member, "a later edit changed a member that was given out")
		}
	}
}

func TestLargeKeepsItsPromises(t *testing.T) {
	celltest.Check(t, newLarge(nil), 600, func(r *rand.Rand, l *large, rec *change.Recorder) {
		if r.IntN(3) == 0 {
			l.remove(rec, word(r, 200))
		} else {
			l.add(rec, word(r, 200))
		}
	}, func(l *large) []string {
		members := slices.Sorted(l.all)
		require.Len(t, members, l.len())
		return members
	})
}

func TestStaysPackedUpToTheLimits(t *testing.T) {
	for prefix, limit := range map[string]int{"": maxInts, "m": maxStrings} {
		var c cell.Cell
		members := series(prefix, limit)
		for _, member := range members {
			Of(&c).Add(member)
		}
		assert.Nil(t, c.Large)
		assert.Equal(t, members, Of(&c).Members())
		assert.Equal(t, c.Packed.Bytes(), Build(members).Packed.Bytes())
		Of(&c).Add("-1")
		assert.NotNil(t, c.Large)
	}
}

func TestACrowdedBucketLosesNothing(t *testing.T) {
	var crowd []string
	for i := 0; len(crowd) < 3*maxMerged; i++ {
		if member := strconv.Itoa(i); dict.Hash(member)%64 == 0 {
			crowd = append(crowd, member)
		}
	}
	l := newLarge(crowd[:2*maxMerged])
	for _, member := range crowd[2*maxMerged:] {
		require.True(t, l.add(nil, member))
	}
	assert.ElementsMatch(t, crowd, slices.Collect(l.all))
	for _, member := range crowd {
		require.False(t, l.add(nil, member))
		require.True(t, l.remove(nil, member))
	}
	assert.True(t, l.Empty())
}

func TestScanGivesWhatStaysExactlyOnceAcrossResizes(t *testing.T) {
	stay, passing := append(series("s", 500), series(strings.Repeat("long", 40), 100)...), series("p", 3000)
	s := Of(Build(stay))
	var found []string
	for cursor, step := uint64(0), 0; cursor != 0 || step == 0; step++ {
		cursor = s.Scan(cursor, 20, func(member string) {
			if member[0] != 'p' {
				found = append(found, member)
			}
		})
		for _, member := range passing {
			_ = step%2 == 0 && s.Add(member) || s.Remove(member)
		}
	}
	assert.Equal(t, slices.Sorted(slices.Values(stay)), slices.Sorted(slices.Values(found)))
}

func TestGivesMemoryBack(t *testing.T) {
	members := series("m", 50_000)
	c := Build(members)
	for _, member := range members[10:] {
		Of(c).Remove(member)
	}
	assert.Less(t, c.Large.Size(), int64(1000))
}

func TestRandomIsEven(t *testing.T) {
	const each = 400 // a deviation is 20
	for _, members := range [][]string{series("", 20), series("m", 20), append(series("m", 200), series(strings.Repeat("l", 200), 20)...)} {
		s, counts := Of(Build(members)), map[string]int{}
		for range each * len(members) {
			counts[s.Random()]++
		}
		for _, member := range members {
			assert.InDelta(t, each, counts[member], 150)
		}
	}
}

func TestAlgebraAgreesWithCounting(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		sets, counts := make([]cell.Cell, 1+r.IntN(8)), map[string]int{}
		for i := range sets {
			draw := []func(*rand.Rand, int) string{integer, word}[r.IntN(2)]
			for range []int{0, 5, 5, 50, 600}[r.IntN(5)] {
				if member := draw(r, 400); Of(&sets[i]).Add(member) {
					counts[member]++
				}
			}
		}
		check := func(combine func([]cell.Cell) []string, keep func(member string) bool) {
			want := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(member string) bool { return !keep(member) })
			require.True(t, slices.Equal(want, slices.Sorted(slices.Values(combine(slices.Clone(sets))))))
		}
		check(Union, func(string) bool { return true })
		check(Inter, func(member string) bool { return counts[member] == len(sets) })
		check(Diff, func(member string) bool { return counts[member] == 1 && Of(&sets[0]).Has(member) })
	}
}

func TestCheckPackedRefusesWhatNoSetHolds(t *testing.T) {
	for _, elements := range [][]string{
		{""}, {"\x01"}, {"\x00a"}, {"\x09123456789"}, {"\x02abc"}, {"\x01ba"}, {"\x01aa"},
		{"a", "b"}, {"a", "a", ""}, {"", "", ""}, append(series("m", maxStrings+1), ""),
	} {
		var list packed.List
		list.Splice(0, 0, elements...)
		assert.Error(t, CheckPacked(&list), "%q", elements)
	}
}

func TestAFreezeKeepsMembersThatNobodyHasRead(t *testing.T) {
	var want, got []string
	for i := range 500 {
		want = append(want, "old"+strconv.Itoa(i))
	}
	l := newLarge(want)
	frozen := l.Freeze()
	for i, member := range want {
		l.remove(nil, member)
		l.add(nil, "new"+strconv.Itoa(i))
	}
	for c := range frozen {
		got = append(got, c.A)
	}
	require.ElementsMatch(t, want, got)
}
