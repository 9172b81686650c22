package num

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// decimal favours runs of zeros and nines, and fractions that are exact in binary, which make carries and ties.
func decimal(r *rand.Rand) string {
	digits := func() (s string) {
		alphabet := []string{"0123456789", "0000000001", "9999999995"}[r.IntN(3)]
		for range r.IntN(fixedDigits + 1) {
			s += string(alphabet[r.IntN(10)])
		}
		return s
	}
	fraction := "." + digits()
	if r.IntN(3) == 0 {
		fraction = strconv.FormatFloat(math.Ldexp(float64(r.IntN(1<<18)>>r.IntN(18)), -18), 'f', fixedDigits, 64)[1:]
	}
	whole := "0"
	if r.IntN(3) > 0 {
		whole = (digits() + "7")[1:] + "0"
		whole = whole[max(0, len(whole)-fixedDigits):]
	}
	return []string{"", "-", "+"}[r.IntN(3)] + whole + fraction
}

func TestFixedAddsAsBigFloatsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		a, b := decimal(r), decimal(r)
		want, err := addLong(a, b)
		require.NoError(t, err)
		got, ok := addFixed(a, b)
		require.True(t, ok, "%s + %s", a, b)
		require.Equal(t, want, got, "%s + %s", a, b)
	}
}
