package packed

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func elements(l List) []string {
	all := []string{}
	for offset := 0; offset < l.End(); {
		var s string
		s, offset = l.At(offset)
		all = append(all, strings.Clone(s))
	}
	return all
}

func TestSplicesMatchASliceAndSpareKeptStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	l, model := Open(nil, 21), []string{}
	var kept, copies []string
	for round := range 5000 {
		i := r.IntN(len(model) + 1)
		n := r.IntN(min(3, len(model)-i) + 1)
		added := make([]string, r.IntN(3+round/500%2))
		for j := range added {
			added[j] = strings.Repeat(string(rune('a'+r.IntN(4))), []int{0, 1, 5, 127, 128, 300}[r.IntN(6)])
		}
		if !l.Fits(added...) {
			added = nil
		}
		l.Splice(l.Skip(0, i), n, added...)
		model = slices.Replace(model, i, i+n, added...)
		require.Equal(t, model, elements(l))
		require.Len(t, model, l.Len())
		require.Equal(t, Cost(model...), l.End())
		if len(model) > 0 && r.IntN(4) == 0 {
			s := model[r.IntN(len(model))]
			offset, found := l.Find(s, 1)
			require.True(t, found)
			require.Equal(t, l.Skip(0, slices.Index(model, s)), offset)
			view, _ := l.At(offset)
			kept, copies = append(kept, l.Keep(view)), append(copies, s)
			require.Equal(t, model, elements(l.CopyTo(3)))
		}
	}
	assert.Equal(t, copies, kept)
}

func TestFindSkipsByItsStride(t *testing.T) {
	var l List
	l.Splice(0, 0, "field", "value", "other", "field")
	_, found := l.Find("value", 2)
	assert.False(t, found)
	offset, found := l.Find("other", 2)
	assert.True(t, found)
	assert.Equal(t, Cost("field", "value"), offset)
}

func TestAppendAgreesWithSpliceOrChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	l, want, appended := Open(nil, 21), []string{}, 0
	for {
		s := strings.Repeat("x", []int{0, 1, 20, 127, 128}[r.IntN(5)])
		lent := r.IntN(8) == 0
		if lent {
			l.Lend()
		}
		if !l.Fits(s) {
			require.False(t, l.Append(s))
			break
		}
		if l.Append(s) {
			require.False(t, lent)
			appended++
		} else {
			l.Splice(l.End(), 0, s)
		}
		want = append(want, s)
		require.Equal(t, want, elements(l))
		require.Equal(t, len(want), l.Len())
	}
	assert.Positive(t, appended)
}
