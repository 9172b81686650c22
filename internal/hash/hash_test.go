package hash

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/cell/celltest"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/packed"
)

type entry struct {
	value    string
	deadline int64
}

func stateOf(h Hash) map[string]entry {
	state := map[string]entry{}
	for field, value := range h.All {
		state[field] = entry{value, h.Deadline(field)}
	}
	return state
}

func text(r *rand.Rand, choices int) string {
	if r.IntN(20) == 0 {
		return strings.Repeat("\xff", []int{0, 14, 254, 255, 256}[r.IntN(5)])
	}
	return strconv.Itoa(r.IntN(choices))
}

func TestAgreesWithAMap(t *testing.T) {
	for seed := range uint64(12) {
		r, h, model := rand.New(rand.NewPCG(seed, 0)), Of(new(cell.Cell)), map[string]entry{}
		fields, kept := []int{10, 200, 5000}[seed%3], map[*string]string{}
		for now := range int64(8000) {
			field := text(r, fields)
			old, had := model[field]
			switch op := r.IntN(10); {
			case op < 5:
				model[field] = entry{text(r, 1000), due.Never}
				require.Equal(t, !had, h.Set(field, model[field].value, due.Never))
			case op < 7:
				delete(model, field)
				require.Equal(t, had, h.Delete(field))
			case op == 7 && had && seed >= 6:
				model[field] = entry{old.value, now + 1 + r.Int64N(2000)}
				h.SetDeadline(field, model[field].deadline)
			default:
				value, found := h.Get(field)
				require.Equal(t, had, found)
				kept[&value] = old.value
			}
			if l := h.large(); l != nil && now%50 == 0 {
				before := len(model)
				maps.DeleteFunc(model, func(_ string, e entry) bool { return e.deadline <= now })
				require.Equal(t, len(model) < before, l.Due() <= now && l.Expire(nil, now))
				require.Greater(t, l.Due(), now)
			} else if l == nil && now%50 == 0 {
				require.NoError(t, CheckPacked(&h.cell.Packed))
			}
			require.Equal(t, len(model), h.Len())
		}
		assert.Equal(t, model, stateOf(h))
		for value, want := range kept {
			require.Equal(t, want, *value, "a later edit changed a value that was given out")
		}
	}
}

func TestLargeKeepsItsPromises(t *testing.T) {
	celltest.Check(t, newLarge(), 600, func(r *rand.Rand, l *large, rec *change.Recorder) {
		h, field := Of(&cell.Cell{Large: l, Rec: rec}), text(r, 60)
		deadline := []int64{due.Never, r.Int64N(100)}[r.IntN(2)]
		switch _, found := h.View(field); {
		case r.IntN(30) == 0:
			l.Expire(rec, r.Int64N(50))
		case r.IntN(4) == 0:
			h.Delete(field)
		case found && r.IntN(2) == 0:
			h.SetDeadline(field, deadline)
		default:
			h.Set(field, text(r, 1000), deadline)
		}
	}, func(l *large) map[string]entry {
		state := stateOf(Of(&cell.Cell{Large: l}))
		for _, e := range state {
			require.LessOrEqual(t, l.Due(), e.deadline)
		}
		return state
	})
}

func TestStaysPackedUpToTheLimits(t *testing.T) {
	var many, long cell.Cell
	for i := range MaxPacked {
		Of(&many).Set(strconv.Itoa(i), "v", due.Never)
	}
	assert.Nil(t, many.Large)
	Of(&many).Set("more", "v", due.Never)
	assert.NotNil(t, many.Large)

	for range 2 {
		Of(&long).Set("f", strings.Repeat("v", packed.MaxBytes-4), due.Never)
	}
	assert.Nil(t, long.Large)
	assert.False(t, Of(&long).Set("f", strings.Repeat("v", packed.MaxBytes-3), due.Never))
	assert.NotNil(t, long.Large)
}

func TestGivesMemoryBackAsFieldsExpire(t *testing.T) {
	l := newLarge()
	l.put(nil, "stays", "v", due.Never)
	size := l.Size()
	for i := range 20_000 {
		l.put(nil, strconv.Itoa(i), "v", int64(i))
	}
	assert.True(t, l.Expire(nil, 20_000))
	assert.Equal(t, due.Never, l.Due())
	assert.LessOrEqual(t, l.Size(), 2*size)
}

func TestCheckPackedRefusesWhatNoHashHolds(t *testing.T) {
	var tooMany []string
	for i := range 2*MaxPacked + 2 {
		tooMany = append(tooMany, strconv.Itoa(i))
	}
	for _, elements := range [][]string{{"a"}, {"a", "1", "a", "2"}, tooMany} {
		var list packed.List
		list.Splice(0, 0, elements...)
		assert.Error(t, CheckPacked(&list))
	}
}
