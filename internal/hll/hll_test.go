package hll

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
)

func count(t *testing.T, b []byte) int64 {
	t.Helper()
	b[staleAt] |= staleBit
	n, _, err := Count(string(b))
	require.NoError(t, err)
	return n
}

func TestBothFormsHoldTheHighestRanks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, spread := range []int{40, 700, registers} {
		want := Union{anyDense: true}
		b, least := []byte(Empty), r.IntN(2)*(registers-spread)
		for i := range 4000 {
			index, rank := least+r.IntN(spread), uint8(1+r.IntN(3)+r.IntN(1000)/999*(i/100+8))
			want.ranks[index] = max(want.ranks[index], rank)
			var err error
			b, err = raise(b, start(), index, rank)
			require.NoError(t, err)
			if i%50 == 0 {
				var got Union
				require.NoError(t, got.Add(string(b)))
				require.Equal(t, want.ranks, got.ranks)
				require.Equal(t, want.Count(), count(t, b))
				require.Equal(t, want.Count(), got.Count())
				require.True(t, len(b) <= maxSparseSize || len(b) == denseSize)
			}
		}
	}
}

func TestAUnionOfSparseStringsCountsEachRegisterOnce(t *testing.T) {
	var (
		u   Union
		all []string
	)
	for first := 0; first < 2000; first += 250 {
		var part []string
		for i := range 500 {
			part = append(part, strconv.Itoa(first+i))
		}
		all = append(all, part...)
		b, err := AddSparse(Empty, part)
		require.NoError(t, err)
		require.False(t, IsDense(string(b)))
		require.NoError(t, u.Add(string(b)))
		b, err = AddSparse(Empty, all)
		require.NoError(t, err)
		assert.Equal(t, count(t, b), u.Count())
	}
}

// scattered returns a sparse string with n registers raised among the first so many.
func scattered(t *testing.T, r *rand.Rand, n, spread int) string {
	t.Helper()
	b := []byte(Empty)
	for range n {
		var err error
		b, err = raise(b, start(), r.IntN(spread), uint8(1+r.IntN(2)))
		require.NoError(t, err)
	}
	return string(b)
}

func TestEveryRegisterIsFoundInItsRun(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{5, 60, 150, 300, 1200} {
		s, previous := scattered(t, r, n, registers), headerSize
		require.NoError(t, eachRun(s, func(want run) {
			for _, index := range []int{want.first, want.first + want.n - 1} {
				got, before, ok := locate([]byte(s), start(), index)
				require.True(t, ok && got == want && before == previous, "register %d of %d: %+v after %d", index, n, got, before)
			}
			previous = want.at
		}))
	}
}

func TestAMergeGivesTheBytesOfRaisingEachRegister(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 10 {
		for _, size := range [][2]int{{3, registers}, {30, 60}, {200, 500}, {300, registers}, {1100, registers}} {
			var u Union
			s := scattered(t, r, r.IntN(size[0]), size[1])
			require.NoError(t, errors.Join(u.Add(s), u.Add(scattered(t, r, size[0], size[1]))))
			want := []byte(s)
			for index, rank := range &u.ranks {
				if rank > 0 {
					want, _ = raise(want, start(), index, rank)
				}
			}
			want[staleAt] |= staleBit
			got, err := u.Onto(s)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func TestARankTooHighForARunMakesItDense(t *testing.T) {
	for rank, want := range map[uint8]bool{maxRunRank: false, maxRunRank + 1: true} {
		b, err := raise([]byte(Empty), start(), registers-1, rank)
		require.NoError(t, err)
		assert.Equal(t, want, IsDense(string(b)))
		assert.EqualValues(t, 1, count(t, b))
	}
}

func TestStandardErrorIsAsStated(t *testing.T) {
	const trials = 60
	squares := map[int]float64{100: 0, 5000: 0, 40_000: 0, 150_000: 0}
	for trial := range uint64(trials) {
		u := Union{anyDense: true}
		element := make([]byte, 0, 20)
		for n := uint64(1); n <= 150_000; n++ {
			index, rank := observe(string(strconv.AppendUint(element, trial<<20|n, 36)))
			u.ranks[index] = max(u.ranks[index], rank)
			if n%100 != 0 {
				continue
			}
			if _, ok := squares[int(n)]; ok {
				miss := float64(u.Count())/float64(n) - 1
				squares[int(n)] += miss * miss
			}
		}
	}
	for n, sum := range squares {
		// The error of so few trials is itself uncertain by 9%.
		assert.Less(t, math.Sqrt(sum/trials), 0.0081*1.18, "at %d elements", n)
	}
}

func TestCheckRefusesOtherStrings(t *testing.T) {
	header := Empty[:headerSize]
	for _, s := range []string{"", header[:15], "HYLX" + Empty[4:], "HYLL\x02" + Empty[5:], "HYLL\x00" + Empty[5:]} {
		assert.ErrorIs(t, Check(s), errs.ErrNotHLL, "%q", s)
	}
}

func TestFullRegistersDoNotOverflowTheCount(t *testing.T) {
	assert.Equal(t, int64(math.MaxInt64), count(t, []byte("HYLL\x00"+strings.Repeat("\xff", denseSize-5))))
}

func TestDamagedRunsAreAnErrorOrAnAnswer(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	elements := make([]string, 300)
	for i := range elements {
		elements[i] = strconv.Itoa(i)
	}
	for range 1000 {
		b, _ := AddSparse(Empty, elements[:1+r.IntN(len(elements))])
		b[headerSize+r.IntN(len(b)-headerSize)] = byte(r.Uint32())
		s := string(b[:len(b)-r.IntN(2)*r.IntN(len(b)-headerSize+1)])
		_, _, countErr := Count(s)
		require.Equal(t, countErr, new(Union).Add(s))
		if _, err := AddSparse(s, elements); err != nil {
			require.ErrorIs(t, err, errs.ErrCorruptHLL)
			require.Error(t, countErr)
		}
	}
}
