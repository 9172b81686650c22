package seawall_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestOverwritingNeverChangesAStringThatWasRead(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	value := func(i int) string { return strings.Repeat(fmt.Sprintf("%08d", i), 8) }
	require.NoError(t, c.Set("k", value(0), time.Hour))
	const writes = 100_000
	read, copies := make([]string, writes), make([]string, writes)
	keep := func(i int, s string) { read[i], copies[i] = s, strings.Clone(s) }
	inParallel(writes, func(i int) {
		switch i % 101 {
		case 0:
			keep(i, must(c.Get("k")))
		case 1:
			_ = c.Update([]string{"k"}, func(tx *seawall.Tx) error {
				assert.NoError(t, tx.Set("k", strings.Repeat("x", 64), 0))
				keep(i, must(tx.Get("k")))
				return errAbort
			})
		default:
			assert.NoError(t, c.Set("k", value(i), time.Hour))
		}
	})
	for i, s := range read {
		require.Equal(t, copies[i], s)
		if i%101 == 0 {
			require.Equal(t, value(number(s[:8])), s)
		}
	}
}

func TestCountingDoesNotAllocate(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	must(c.IncrBy("n", 1000))
	assert.Zero(t, testing.AllocsPerRun(1000, func() { must(c.Incr("n")) }))
	assert.Equal(t, "2001", must(c.Get("n")))
}
