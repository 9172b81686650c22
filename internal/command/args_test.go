package command

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainDecimalsAreRoundedCorrectly(t *testing.T) {
	const alphabet = "000123456789999."
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		text := make([]byte, random.IntN(19))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		var c Call
		got := c.float(string(text))
		want, err := strconv.ParseFloat(string(text), 64)
		require.True(t, (c.err == nil) == (err == nil) && got == want, "%q is %v, not %v", text, want, got)
	}
}
