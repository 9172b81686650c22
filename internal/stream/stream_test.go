package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell/celltest"
	"github.com/seawall/seawall/internal/change"
)

func (t *tree[K, V]) recount() int64 {
	if t.root == nil {
		return 0
	}
	return t.root.recount()
}

func (n *node[K, V]) recount() int64 {
	size := n.size()
	for _, kid := range n.kids {
		size += kid.value.recount()
	}
	return size
}

func TestTreeAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var (
		tr    tree[ID, int]
		size  int64
		model = map[ID]int{}
	)
	for step := range 120_000 {
		key := ID{Ms: 1 + r.Uint64N(5000)}
		growing := step/30_000%2 == 0
		if _, has := model[key]; growing && r.IntN(5) > 0 {
			size, model[key] = size+tr.put(key, step), step
		} else if has {
			size += tr.remove(key)
			delete(model, key)
		}
		if step%1000 != 999 {
			continue
		}
		keys := slices.SortedFunc(maps.Keys(model), ID.Compare)
		var got []ID
		tr.all(func(k ID, v int) bool {
			got = append(got, k)
			return v == model[k]
		})
		require.True(t, slices.Equal(keys, got), "step %d", step)
		require.Equal(t, tr.recount(), size)
		for i := 1; i < len(keys); i++ {
			before, _ := keys[i].Prev()
			if value, _ := tr.get(keys[i]); value != model[keys[i]] || tr.floor(before).key != keys[i-1] {
				t.Fatalf("step %d: wrong at %v", step, keys[i])
			}
		}
	}
	for key := range model {
		size += tr.remove(key)
	}
	assert.Less(t, size, int64(512))
}

func randomFields(r *rand.Rand) []string {
	switch r.IntN(40) {
	case 0:
		return []string{"big", strings.Repeat("x", r.IntN(5000))}
	case 1, 2:
		return []string{"a", "", "a", "\x00\xff", "", "7"}
	case 3:
		return []string{"", ""}
	}
	return []string{"a", fmt.Sprint(r.IntN(1000))}
}

func nextID(r *rand.Rand, last ID) ID {
	if r.IntN(3) == 0 {
		return ID{last.Ms + 1, r.Uint64N(3)}
	}
	return ID{last.Ms, last.Seq + 1}
}

func nearID(r *rand.Rand, s *Stream) ID {
	first := min(s.First().Ms, s.marks.Last.Ms)
	return ID{first + r.Uint64N(s.marks.Last.Ms-first+2), r.Uint64N(4)}
}

type modelEntry struct {
	id     ID
	fields string
}

func collect(walk func(start, end ID, yield func(Entry) bool), start, end ID) (entries []modelEntry) {
	walk(start, end, func(e Entry) bool {
		entries = append(entries, modelEntry{e.ID(), strings.Join(e.AppendFields(nil), "|")})
		return true
	})
	return entries
}

func TestEntriesAgreeWithASlice(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var (
		s     Stream
		model []modelEntry
	)
	from := func(id ID) (int, bool) {
		return slices.BinarySearchFunc(model, id, func(e modelEntry, id ID) int { return e.id.Compare(id) })
	}
	for step := range 20_000 {
		switch id, n := nearID(r, &s), r.IntN(1000); {
		case n < 650:
			id, fields := nextID(r, s.marks.Last), randomFields(r)
			s.Append(nil, id, fields)
			model = append(model, modelEntry{id, strings.Join(fields, "|")})
		case n < 950:
			i, found := from(id)
			if require.Equal(t, found, s.Delete(nil, id)); found {
				model = slices.Delete(model, i, i+1)
			}
		case n == 950:
			i, _ := from(id)
			require.EqualValues(t, i, s.Trim(nil, Trim{MaxLen: -1, MinID: id}))
			model = model[i:]
		case n == 951:
			keep := r.IntN(len(model) + 1)
			require.EqualValues(t, len(model)-keep, s.Trim(nil, Trim{MaxLen: int64(keep)}))
			model = model[len(model)-keep:]
		case n < 960:
			s.SetMarks(nil, Marks{Last: s.Top()})
		default:
			end := nearID(r, &s)
			want := slices.DeleteFunc(slices.Clone(model), func(e modelEntry) bool { return e.id.Less(id) || end.Less(e.id) })
			require.True(t, slices.Equal(want, collect(s.Ascend, id, end)), "step %d", step)
			slices.Reverse(want)
			require.True(t, slices.Equal(want, collect(s.Descend, id, end)), "step %d", step)
		}
		require.EqualValues(t, len(model), s.Len())
	}
}

func edit(r *rand.Rand, s *Stream, rec *change.Recorder) {
	group, member, id := fmt.Sprint("g", r.IntN(3)), fmt.Sprint("c", r.IntN(3)), nearID(r, s)
	id.Seq++
	g := s.Group(group)
	switch n := r.IntN(100); {
	case n < 25:
		for range r.IntN(20) {
			s.Append(rec, nextID(r, s.marks.Last), randomFields(r))
		}
	case n < 35:
		s.Delete(rec, id)
	case n < 40:
		s.Delete(rec, s.Top())
	case n < 43:
		s.Trim(rec, Trim{MaxLen: r.Int64N(300) - 1, MinID: id, Approx: r.IntN(2) == 0})
	case n < 45:
		s.Trim(rec, Trim{MaxLen: -1, MinID: id})
	case n < 50:
		s.SetMarks(rec, Marks{Last: s.Top(), Added: s.Len()})
	case g == nil:
		s.AddGroup(rec, group, Position{id, Unknown})
	case n < 51:
		g.Drop(rec)
	case n < 55:
		g.SetPosition(rec, Position{id, r.Int64N(9)})
	case g.Consumer(member) == nil:
		g.AddConsumer(rec, member, Activity{r.Int64N(9), Unknown})
	case n < 57:
		g.DropConsumer(rec, g.Consumer(member))
	case n < 62:
		g.SetActivity(rec, g.Consumer(member), Activity{r.Int64N(9), r.Int64N(9)})
	case n < 72:
		g.Ack(rec, g.NextPending(id))
	default:
		for i := range r.Uint64N(6) {
			g.Deliver(rec, ID{id.Ms, id.Seq + i}, Delivery{g.Consumer(member), r.Int64N(9), r.Int64N(9)})
		}
	}
}

func TestChangesUndoRepeatAndRebuild(t *testing.T) {
	celltest.Check(t, new(Stream), 600, edit, func(s *Stream) string {
		var state strings.Builder
		entries := collect(s.Ascend, ID{}, MaxID())
		require.Len(t, entries, int(s.Len()))
		require.True(t, slices.IsSortedFunc(entries, func(a, b modelEntry) int { return a.id.Compare(b.id) }))
		fmt.Fprintln(&state, s.marks, s.First(), s.Top())
		size := s.chunks.recount() + s.groups.recount()
		for _, c := range s.chunks.all {
			size += c.size()
			fmt.Fprintln(&state, c.base, c.last, c.live, c.weight, view(c.data))
		}
		for g := range s.Groups() {
			size += sizeOf[Group](1) + sizeOf[byte](len(g.name)) + g.consumers.recount() + g.pending.recount()
			fmt.Fprintln(&state, g.name, g.position)
			owned := int64(0)
			for c := range g.Consumers() {
				size += sizeOf[Consumer](1) + sizeOf[byte](len(c.name)) + c.pending.recount()
				owned += c.PendingCount()
				fmt.Fprintln(&state, c.name, c.activity)
				g.Pending(c, ID{}, func(id ID, d Delivery) bool {
					fmt.Fprintln(&state, id, d.At, d.Count)
					return assert.Same(t, c, d.Owner)
				})
			}
			require.Equal(t, owned, g.PendingCount())
		}
		require.Equal(t, size, s.size)
		return state.String()
	})
}

func TestDamagedChunksAreRefusedOrWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var source Stream
	for range 8 {
		source.Append(nil, nextID(r, source.marks.Last), []string{"a", "1", fmt.Sprint(r.IntN(2)), ""})
	}
	for range 20_000 {
		c := source.tail.change()
		data := []byte(c.B)
		data[r.IntN(len(data))] = byte(r.IntN(2)<<7 | r.IntN(20))
		c.B = string(data[:len(data)-r.IntN(2)])
		s := Stream{marks: Marks{Last: MaxID()}}
		if s.Apply(c) == nil {
			require.Len(t, collect(s.Descend, ID{}, MaxID()), 8)
		}
	}
}
