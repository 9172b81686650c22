package num_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/redistest"
)

func TestDoublesAreReadAndPrintedAsInRedis(t *testing.T) {
	texts := []string{
		"", " 1", "1 ", "+1", "--1", "-0", "0e9", "00.0", ".", ".5", "5.", "1e", "1E3", "1_0", "0x", "0x1_0", "0X1e", "0x.8p1",
		"0x0p9", "0x1p-2000", "inf", "-Infinity", "infin", "nan", "1e400", "1e-400", "5e-324", "1\x00", "1e23", "9007199254740993",
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		for _, f := range []float64{
			math.Float64frombits(random.Uint64()),
			math.Ldexp(1, random.IntN(2098)-1074),
			random.NormFloat64() * math.Pow10(random.IntN(40)-15),
			float64(random.IntN(1000)) * math.Pow10(random.IntN(40)-15),
		} {
			texts = append(texts, strconv.FormatFloat(f, 'g', -1, 64))
		}
	}
	redis := redistest.Dial(t, redistest.Start(t), 2)
	for _, text := range texts {
		want := redis.Pipeline([]string{"DEL", "k"}, []string{"ZADD", "k", "INCR", text, "m"})[1]
		f, err := num.ParseDouble(text)
		require.Equal(t, want.Kind == redistest.Error, err != nil, "%q", text)
		if err == nil {
			require.Equal(t, want.Text, string(num.AppendDouble(nil, f)), "%q", text)
		}
	}
}
