package types_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func hllElements(from, to int) (elements []string) {
	for i := from; i < to; i++ {
		elements = append(elements, "element:"+strconv.Itoa(i))
	}
	return elements
}

func TestHyperLogLog(t *testing.T) {
	for form, n := range map[string]int{"sparse": 300, "dense": 20_000} {
		rule(t, form+" reports changes, and keeps the TTL", func(t *testing.T, f fixture) {
			assert.True(t, cachetest.Must(f.PFAdd("h", hllElements(0, n)...)))
			cachetest.Must(f.Expire("h", time.Minute))
			assert.InEpsilon(t, n, cachetest.Must(f.PFCount("h")), 0.025)
			assert.False(t, cachetest.Must(f.PFAdd("h", hllElements(0, n)...)))
			assert.True(t, cachetest.Must(f.PFAdd("h", hllElements(n, 2*n)...)))
			assert.InEpsilon(t, 2*n, cachetest.Must(f.PFCount("h")), 0.025)
			assert.Equal(t, time.Minute, cachetest.Must(f.TTL("h")))
		})
		rule(t, form+" merges into what one key would have seen", func(t *testing.T, f fixture) {
			cachetest.Must(f.PFAdd("all", hllElements(0, 2*n)...))
			cachetest.Must(f.PFAdd("a", hllElements(0, n)...))
			cachetest.Must(f.PFAdd("b", hllElements(n/2, 2*n)...))
			cachetest.Must(f.Expire("a", time.Minute))
			want := cachetest.Must(f.PFCount("all"))
			assert.Equal(t, want, cachetest.Must(f.PFCount("a", "b", "none")))
			require.NoError(t, f.PFMerge("a", "none", "b"))
			assert.Equal(t, want, cachetest.Must(f.PFCount("a")))
			assert.Equal(t, time.Minute, cachetest.Must(f.TTL("a")))
		})
		rule(t, form+" is rolled back, with its cached count", func(t *testing.T, f fixture) {
			cachetest.Must(f.PFAdd("h", hllElements(0, n)...))
			cachetest.Must(f.PFCount("h"))
			before, refusal := cachetest.Must(f.Get("h")), errors.New("no")
			require.ErrorIs(t, f.Update([]string{"h"}, func(tx *seawall.Tx) error {
				cachetest.Must(tx.PFAdd("h", hllElements(n, n+3000)...))
				cachetest.Must(tx.PFCount("h"))
				return refusal
			}), refusal)
			f.holds("h", before, 0)
		})
	}
	rule(t, "is created by writes but not by counts", func(t *testing.T, f fixture) {
		assert.Zero(t, cachetest.Must(f.PFCount("new")))
		assert.Zero(t, cachetest.Must(f.PFCount()))
		f.unchanged()
		assert.True(t, cachetest.Must(f.PFAdd("new")))
		assert.False(t, cachetest.Must(f.PFAdd("new")))
		require.NoError(t, f.PFMerge("merged"))
		f.holds("merged", cachetest.Must(f.Get("new")), 0)
	})
	rule(t, "refuses other strings, corrupt ones included", func(t *testing.T, f fixture) {
		const corrupt = "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x00"
		require.NoError(t, f.Set("corrupt", corrupt, 0))
		for _, key := range []string{"k", "corrupt"} {
			for _, err := range []error{
				errOf(f.PFAdd(key, "a")), errOf(f.PFCount(key)), errOf(f.PFCount("none", key)), f.PFMerge(key), f.PFMerge("new", key),
			} {
				assert.ErrorIs(t, err, seawall.ErrWrongType)
			}
		}
		f.lacks("new")
		f.holds("corrupt", corrupt, 0)
	})
}

func BenchmarkHyperLogLog(b *testing.B) {
	c := cachetest.Open(b, seawall.Options{})
	for _, n := range []int{10, 100, 1000, 100_000} {
		key, elements := strconv.Itoa(n), hllElements(0, n)
		b.Run("PFAdd/"+key, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_, _ = c.PFAdd(key, elements[i%n])
			}
		})
	}
	cachetest.Must(c.PFAdd("other", hllElements(50_000, 150_000)...))
	b.Run("PFCount/2", func(b *testing.B) {
		for b.Loop() {
			_, _ = c.PFCount("100000", "other")
		}
	})
}
