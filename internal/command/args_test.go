package command

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/num"
)

func TestPlainFloatsAreReadAsAnyOthers(t *testing.T) {
	const alphabet = "000123456789999."
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		text := make([]byte, random.IntN(16))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		want, err := num.ParseDouble(string(text))
		got, ok := plainFloat(string(text))
		require.True(t, ok == (err == nil) && got == want, "%q is %v, not %v", text, want, got)
	}
}
