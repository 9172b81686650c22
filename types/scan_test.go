package types_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func scanned(f fixture, args types.ScanArgs) (keys []string) {
	for key, err := range f.ScanAll(args) {
		require.NoError(f.t, err)
		keys = append(keys, key)
	}
	return keys
}

func TestKeysMatchesAPattern(t *testing.T) {
	f := newFixture(t, seawall.Options{})
	require.NoError(t, f.MSet(map[string]string{"": "", "key": ""}))
	for pattern, want := range map[string][]string{"*": {"", "k", "key", "p"}, "k*": {"k", "key"}, "[^k]": {"p"}, "": {""}, "x": nil} {
		assert.ElementsMatch(t, want, cachetest.Must(f.Keys(pattern)), pattern)
	}
}

func TestScan(t *testing.T) {
	rule(t, "filters by pattern and type", func(t *testing.T, f fixture) {
		assert.Equal(t, []string{"k"}, scanned(f, types.ScanArgs{Match: "k*", Type: "STRING", Count: math.MaxInt64}))
		assert.Empty(t, scanned(f, types.ScanArgs{Type: "list"}))
	})
	rule(t, "refuses a negative count, and ends on a cursor it never gave", func(t *testing.T, f fixture) {
		_, _, err := f.Scan(0, types.ScanArgs{Count: -1})
		require.ErrorIs(t, err, seawall.ErrInvalid)
		_, next, err := f.Scan(math.MaxUint64, types.ScanArgs{})
		require.NoError(t, err)
		assert.Zero(t, next)
	})
	rule(t, "gives each stable key once while tables grow and shrink", func(t *testing.T, f fixture) {
		const stable, churn = 2000, 20_000
		for i := range stable {
			require.NoError(t, f.Set("s"+strconv.Itoa(i), "", 0))
		}
		seen := map[string]int{}
		for step, cursor := 0, uint64(0); step == 0 || cursor != 0; step++ {
			keys, next, err := f.Scan(cursor, types.ScanArgs{Match: "s*", Count: 1000})
			require.NoError(t, err)
			require.Less(t, len(keys), stable)
			for _, key := range keys {
				seen[key]++
			}
			for i := range churn {
				if step%2 == 0 {
					require.NoError(t, f.Set(strconv.Itoa(i), "", 0))
				} else {
					cachetest.Must(f.Del(strconv.Itoa(i)))
				}
			}
			cursor = next
		}
		assert.Equal(t, slices.Repeat([]int{1}, stable), slices.Collect(maps.Values(seen)))
	})
}

func TestScanAll(t *testing.T) {
	rule(t, "skips what expired during the loop", func(t *testing.T, f fixture) {
		cachetest.Must(f.Expire("p", time.Minute))
		turns := 0
		for _, err := range f.ScanAll(types.ScanArgs{}) {
			require.NoError(t, err)
			turns++
			f.clock.Advance(time.Minute)
		}
		assert.Equal(t, 1, turns)
	})
	rule(t, "lets the body write and break", func(t *testing.T, f fixture) {
		for key, err := range f.ScanAll(types.ScanArgs{}) {
			require.NoError(t, err)
			cachetest.Must(f.Del(key))
			break
		}
		assert.Len(t, scanned(f, types.ScanArgs{}), 1)
	})
	rule(t, "ends with its error", func(t *testing.T, f fixture) {
		require.NoError(t, f.Close())
		assert.Equal(t, map[string]error{"": seawall.ErrClosed}, maps.Collect(f.ScanAll(types.ScanArgs{})))
	})
}
