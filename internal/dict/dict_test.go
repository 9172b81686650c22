package dict_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/errs"
)

func TestScanGivesWhatStaysExactlyOnce(t *testing.T) {
	const stay = 1000
	d, seen := dict.New(), map[string]int{}
	for i := range stay {
		d.Put(strconv.Itoa(i), "stays")
	}
	for cursor, added := uint64(0), 0; cursor != 0 || added == 0; {
		cursor = d.Scan(cursor, 50, func(name, value string) {
			if value == "stays" {
				seen[name]++
			}
		})
		for range 100 {
			added++
			d.Put(strconv.Itoa(-added), "")
		}
	}
	require.Len(t, seen, stay)
	for name, n := range seen {
		require.Equal(t, 1, n, name)
	}
}

func TestAValueThatWasGivenOutSurvivesAnOverwrite(t *testing.T) {
	for how, read := range map[string]func(d *dict.Dict, name string) (value string){
		"Get": func(d *dict.Dict, name string) (value string) {
			value, _ = d.Get(name)
			return value
		},
		"Random": func(d *dict.Dict, _ string) (value string) {
			_, value = d.Random()
			return value
		},
		"Scan": func(d *dict.Dict, _ string) (value string) {
			d.Scan(0, 100, func(_, v string) { value = v })
			return value
		},
		"All": func(d *dict.Dict, _ string) (value string) {
			for _, v := range d.All {
				value = v
			}
			return value
		},
	} {
		lengths := []int{0, 1, 126, 127, 128, 255, 256}
		for _, nameLen := range lengths {
			for _, n := range lengths {
				d, name := dict.New(), strings.Repeat("n", nameLen)
				require.True(t, d.Put(name, strings.Repeat("a", n)))
				require.False(t, d.Put(name, strings.Repeat("b", n)))
				held := read(d, name)
				require.False(t, d.Put(name, strings.Repeat("c", n)))
				require.Equal(t, strings.Repeat("b", n), held, how)
				require.Equal(t, strings.Repeat("c", n), read(d, name), how)
			}
		}
	}
}

func TestAValueThatNobodyHoldsIsOverwrittenInPlace(t *testing.T) {
	d := dict.New()
	d.Put("name", "old")
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		d.View("name")
		d.Put("name", "new")
	}))
}

func TestSample(t *testing.T) {
	const size = 40
	sample := func(count int64) ([]int, error) {
		return dict.Sample(size, count, func() []int { return rand.Perm(size) }, func() int { return rand.IntN(size) })
	}
	for count := int64(-50); count <= 50; count++ {
		picks, err := sample(count)
		require.NoError(t, err)
		if count > 0 {
			picks = slices.Compact(slices.Sorted(slices.Values(picks)))
		}
		assert.Len(t, picks, int(max(-count, min(count, size))))
	}
	for _, count := range []int64{math.MinInt64, -dict.MaxRepeats - 1} {
		_, err := sample(count)
		assert.ErrorIs(t, err, errs.ErrTooLarge)
	}
}

func TestAFreezeKeepsValuesThatNobodyHasRead(t *testing.T) {
	d, want := dict.New(), map[string]string{}
	for i := range 200 {
		d.Put(strconv.Itoa(i), "old")
		want[strconv.Itoa(i)] = "old"
	}
	frozen := d.Freeze()
	for name := range want {
		d.Put(name, "new")
	}
	require.Equal(t, want, maps.Collect(frozen))
	require.Zero(t, testing.AllocsPerRun(1, func() { d.Put("0", "end") }), "after the walk, values are overwritten again")
}

func TestAValueOfAnotherLengthIsStoredAndChargedAsANewOneIs(t *testing.T) {
	lengths := []int{0, 1, 9, 13, 14, 29, 250, 255, 256, 260}
	for _, name := range []string{"n", strings.Repeat("n", 127)} {
		for _, from := range lengths {
			for _, to := range lengths {
				d, fresh, value := dict.New(), dict.New(), strings.Repeat("b", to)
				d.Put(name, strings.Repeat("a", from))
				d.Put(name, value)
				fresh.Put(name, value)
				require.Equal(t, map[string]string{name: value}, maps.Collect(d.All))
				require.Equal(t, []int64{fresh.Size(), fresh.Bytes()}, []int64{d.Size(), d.Bytes()})
			}
		}
	}
}

// Nothing but the Dict orders the walk's first batch and the reads, which the race detector sees.
func TestValuesCanBeReadBesideTheWalkOfAFreeze(t *testing.T) {
	const names = 200
	d := dict.New()
	for i := range names {
		d.Put(strconv.Itoa(i), "v")
	}
	frozen, read, got := d.Freeze(), make(chan struct{}), map[string]string{}
	var walking sync.WaitGroup
	walking.Go(func() {
		for name, value := range frozen {
			<-read
			got[name] = value
		}
	})
	want := maps.Collect(d.All)
	close(read)
	walking.Wait()
	assert.Len(t, got, names)
	assert.Equal(t, want, got)
}
