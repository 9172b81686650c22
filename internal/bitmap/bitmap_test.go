package bitmap

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// patchy returns up to 200 bytes, in long stretches of zeros, of ones and of noise.
func patchy(r *rand.Rand) string {
	var b []byte
	for range r.IntN(4) + 1 {
		kind := r.IntN(3)
		for range r.IntN(50) + 1 {
			b = append(b, [...]byte{0, 0xff, byte(r.Uint32())}[kind])
		}
	}
	return string(b)
}

func TestCountAndFindAgreeWithGet(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		s := patchy(r)
		first := r.Int64N(int64(len(s)) * 8)
		last := first + r.Int64N(int64(len(s))*8-first)
		ones, found := int64(0), map[bool]int64{false: -1, true: -1}
		for i := last; i >= first; i-- {
			if found[Get(s, i)] = i; Get(s, i) {
				ones++
			}
		}
		require.Equal(t, ones, Count(s, first, last))
		require.Equal(t, found[true], Find(s, true, first, last))
		require.Equal(t, found[false], Find(s, false, first, last))
	}
}

func TestCombinePadsWithZeros(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		a, b, c := patchy(r), patchy(r), patchy(r)
		for op, want := range map[Op]func(x, y, z byte) byte{
			And: func(x, y, z byte) byte { return x & y & z },
			Or:  func(x, y, z byte) byte { return x | y | z },
			Xor: func(x, y, z byte) byte { return x ^ y ^ z },
			Not: func(x, _, _ byte) byte { return ^x },
		} {
			sources, n := []string{a, b, c}, max(len(a), len(b), len(c))
			if op == Not {
				sources, n = sources[:1], len(a)
			}
			got, expected := bytes.Repeat([]byte{0xa5}, n), make([]byte, n)
			Combine(op, got, sources)
			for i := range int64(n) {
				expected[i] = want(byteAt(a, i), byteAt(b, i), byteAt(c, i))
			}
			require.Equal(t, expected, got)
		}
	}
}

func everyField(yield func(Field) bool) {
	for bits := uint(1); bits <= 64; bits++ {
		for offset := range int64(8) {
			if !yield(Field{offset, bits, true}) || bits < 64 && !yield(Field{offset, bits, false}) {
				return
			}
		}
	}
}

func TestPutChangesOnlyItsField(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for f := range everyField {
		old, value := patchy(r), int64(r.Uint64())
		w := f.Load(old)
		f.Put(&w, value)
		for i := range int64(8 * len(w)) {
			want := Get(old, i)
			if left := f.Offset + int64(f.Bits) - 1 - i; i >= f.Offset && left >= 0 {
				want = value>>left&1 == 1
			}
			require.Equal(t, want, Get(string(w[:]), i), "%+v bit %d", f, i)
		}
		wrapped, _, _ := f.Add(value, 0)
		require.Equal(t, wrapped, f.Get(&w))
	}
}

func TestAddAgreesWithBigIntegers(t *testing.T) {
	for f := range everyField {
		if f.Offset > 0 {
			continue
		}
		size, least := new(big.Int).Lsh(big.NewInt(1), f.Bits), new(big.Int)
		if f.Signed {
			least.Neg(least.Rsh(size, 1))
		}
		lo := least.Int64()
		hi := lo + int64(1<<f.Bits-uint64(1))
		for _, a := range []int64{lo, 0, hi} {
			for _, b := range []int64{math.MinInt64, lo, -1, 0, 1, hi, math.MaxInt64} {
				sum := new(big.Int).Add(big.NewInt(a), big.NewInt(b))
				want := new(big.Int).Sub(sum, least)
				want.Add(want.Mod(want, size), least)
				wrapped, nearest, exact := f.Add(a, b)
				require.Equal(t, want.Int64(), wrapped)
				require.Equal(t, want.Cmp(sum) == 0, exact)
				require.Equal(t, [...]int64{hi, wrapped, lo}[want.Cmp(sum)+1], nearest)
			}
		}
	}
}
