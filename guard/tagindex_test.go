package guard

import (
	"context"
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestTagIndexDoesNotOutliveItsEntries(t *testing.T) {
	clock := cachetest.Clock()
	c := cachetest.Open(t, seawall.Options{Clock: clock})
	l := cachetest.Must(New(c, Config[int, int]{
		Name: "rows", TTL: time.Minute, MaxEntries: 100,
		Load: func(context.Context, int) (int, error) { return 0, ErrNotFound },
		Tags: func(_, value int) []string { return []string{"all", strconv.Itoa(value)} },
	}))
	indexed := func() (keys map[int][]link[int], tags map[string]*link[int]) {
		keys, tags = map[int][]link[int]{}, map[string]*link[int]{}
		for i := range l.index {
			maps.Copy(keys, l.index[i].links)
			maps.Copy(tags, l.index[i].heads)
		}
		return keys, tags
	}
	for name, empty := range map[string]func(){
		"expiry": func() { clock.Advance(time.Hour) },
		"Clear":  func() { require.NoError(t, l.Clear(t.Context())) },
		"a tag":  func() { require.NoError(t, InvalidateTags(t.Context(), c, "all")) },
	} {
		for value := range 1000 { // with overwrites and evictions
			require.NoError(t, l.Set(t.Context(), value/2, value))
		}
		keys, tags := indexed()
		assert.Len(t, keys, l.Stats().Entries, name)
		assert.Len(t, tags, l.Stats().Entries+1, name)
		empty()
		assert.Zero(t, l.Stats().Entries, name)
		keys, tags = indexed()
		assert.Empty(t, keys, name)
		assert.Empty(t, tags, name)
	}
}
