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
	"github.com/seawall/seawall/internal/racetest"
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

func TestAnUndoneOverwriteRestoresAStringOfAnotherLength(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{MaxMemory: 1 << 20})
	for before := range 40 {
		for after := range 40 {
			old, next := strings.Repeat("a", before), strings.Repeat("b", after)
			must(c.Del("k"))
			require.NoError(t, c.Set("k", old, 0))
			var seen string
			require.ErrorIs(t, c.Update([]string{"k"}, func(tx *seawall.Tx) error {
				assert.NoError(t, tx.Set("k", next, 0))
				seen = must(tx.Get("k"))
				return errAbort
			}), errAbort)
			require.Equal(t, old, must(c.GetRange("k", 0, -1)))
			require.NoError(t, c.Set("k", strings.Repeat("c", after), 0))
			require.Equal(t, next, seen)
		}
	}
}

func TestATransactionOnCountersDoesNotAllocate(t *testing.T) {
	if racetest.Thinning > 1 {
		t.Skip("under the race detector a sync.Pool drops what it is given")
	}
	c := cachetest.Open(t, seawall.Options{})
	keys, by := []string{"a", "b"}, int64(1000)
	move := func(tx *seawall.Tx) error {
		by = -by // each counter changes its length every time
		must(tx.IncrBy("a", by))
		_, err := tx.IncrBy("b", -by)
		return err
	}
	assert.Zero(t, testing.AllocsPerRun(1001, func() { _ = c.Update(keys, move) }))
	assert.Equal(t, "0", must(c.Get("a")))
}
