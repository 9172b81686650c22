package types_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/rdb"
	"github.com/seawall/seawall/types"
)

// copyElements is enough for a snapshot to encode the value without its lock, beside the writers.
const copyElements = 900

// copyElement has lengths on both sides of each structure's limit for a short one.
func copyElement(i int) string { return strings.Repeat("m", 1+i%7*50) + strconv.Itoa(i) }

// A copyKind is how to grow, edit and read one kind of collection. An edit does the same for the same numbers.
type copyKind struct {
	add  func(c types.Commands, key string, i int)
	edit func(c types.Commands, key string, choice, i int)
	read func(c types.Commands, key string) []string
}

var copyKinds = map[string]copyKind{
	"hash": {
		add: func(c types.Commands, key string, i int) { cachetest.Must(c.HSet(key, copyElement(i), "old")) },
		edit: func(c types.Commands, key string, choice, i int) {
			switch field := copyElement(i); choice % 5 {
			case 0:
				cachetest.Must(c.HDel(key, field))
			case 1:
				cachetest.Must(c.HExpire(key, time.Duration(1+choice%3)*time.Hour, field))
			case 2:
				cachetest.Must(c.HPersist(key, field))
			default:
				cachetest.Must(c.HSet(key, field, strconv.Itoa(choice)))
			}
		},
		read: func(c types.Commands, key string) []string { return cachetest.Must(c.HVals(key)) },
	},
	"set": {
		add: func(c types.Commands, key string, i int) { cachetest.Must(c.SAdd(key, copyElement(i))) },
		edit: func(c types.Commands, key string, choice, i int) {
			cachetest.Must(c.SRem(key, copyElement(i)))
			cachetest.Must(c.SAdd(key, copyElement(choice)))
		},
		read: func(c types.Commands, key string) []string { return cachetest.Must(c.SMembers(key)) },
	},
	"list": {
		add: func(c types.Commands, key string, i int) { cachetest.Must(c.RPush(key, copyElement(i))) },
		edit: func(c types.Commands, key string, choice, i int) {
			switch element := copyElement(i); choice % 8 {
			case 0:
				cachetest.Must(c.LPush(key, element, element))
			case 1:
				cachetest.Must(c.RPush(key, element, element))
			case 2:
				cachetest.Must(c.LPop(key))
			case 3:
				cachetest.Must(c.RPopCount(key, 2))
			case 4:
				cachetest.Must(c.LRem(key, 1, element))
			case 5:
				cachetest.Must(c.LInsertBefore(key, cachetest.Must(c.LIndex(key, int64(i/2))), element))
			case 6:
				cachetest.Must(c.LMove(key, key, types.Left, types.Right))
			default:
				cachetest.Must(0, c.LSet(key, int64(choice/2), element))
			}
		},
		read: func(c types.Commands, key string) []string { return cachetest.Must(c.LRange(key, 0, -1)) },
	},
	"sorted set": {
		add: func(c types.Commands, key string, i int) {
			cachetest.Must(c.ZAdd(key, types.Z{Member: copyElement(i), Score: float64(i % 50)}))
		},
		edit: func(c types.Commands, key string, choice, i int) {
			switch choice % 8 {
			case 0:
				cachetest.Must(c.ZRem(key, copyElement(i)))
			case 1:
				cachetest.Must(c.ZPopMin(key, 1))
			default:
				cachetest.Must(c.ZIncrBy(key, float64(choice%7-3), copyElement(i)))
			}
		},
		read: func(c types.Commands, key string) []string { return cachetest.Must(c.ZRange(key, types.ZSpan{})) },
	},
	"stream": {
		add: func(c types.Commands, key string, i int) {
			if cachetest.Must(c.XAdd(key, "f", copyElement(i))); i == 0 {
				cachetest.Must(0, c.XGroupCreate(key, "g", types.XGroupStart{}))
			}
		},
		edit: func(c types.Commands, key string, choice, i int) {
			id := types.XID{Ms: uint64(cachetest.Clock().Now().UnixMilli()), Seq: uint64(i)}
			switch choice % 5 {
			case 0:
				cachetest.Must(c.XDel(key, id))
			case 1:
				cachetest.Must(c.XAck(key, "g", id))
			case 2:
				read := types.XReadGroupArgs{Group: "g", Consumer: strconv.Itoa(i % 3), Count: 20}
				cachetest.Must(c.XReadGroup(read, types.XFrom{Key: key, New: true}))
			default:
				cachetest.Must(c.XAdd(key, "f", strconv.Itoa(i)))
			}
		},
		read: func(c types.Commands, key string) (values []string) {
			for _, e := range cachetest.Must(c.XRange(key, types.XRangeArgs{})) {
				values = append(values, e.Get("f"))
			}
			return values
		},
	},
}

// copyAnyhow makes dst equal to src by one of the commands that may let them share memory.
func copyAnyhow(c types.Commands, r *rand.Rand, src, dst string) {
	switch way := r.IntN(3); {
	case way == 0 || cachetest.Must(c.Type(src)) != "zset":
		cachetest.Must(c.Copy(src, dst, true))
	case way == 1:
		cachetest.Must(c.ZDiffStore(dst, src, "missing"))
	default:
		cachetest.Must(c.ZRangeStore(dst, src, types.ZSpan{}))
	}
}

// Copies share memory and have different locks, so each is read and edited by a goroutine of its own, and the race
// detector watches that nothing shared is written.
func TestCopiesOfALargeCollectionChangeApart(t *testing.T) {
	for name, kind := range copyKinds {
		// With a log every edit is recorded, and then fewer are made in place.
		t.Run(name, func(t *testing.T) { kind.check(t, "") })
		t.Run("stored "+name, func(t *testing.T) { kind.check(t, t.TempDir()) })
	}
}

// The snapshot reads a large collection without its lock, while that is edited, read and copied.
func TestASnapshotHasALargeCollectionAsOfOneInstant(t *testing.T) {
	const edits = 200
	for name, kind := range copyKinds {
		t.Run(name, func(t *testing.T) {
			options := seawall.Options{Clock: cachetest.Clock()}
			c, model := cachetest.Open(t, options), cachetest.Open(t, options)
			for i := range copyElements {
				kind.add(c.Commands, "k", i)
				kind.add(model.Commands, "k", i)
			}
			edit := func(c types.Commands, n int) { kind.edit(c, "k", n*31%copyElements, n*7%copyElements) }
			var (
				backup bytes.Buffer
				saving sync.WaitGroup
			)
			for n := range edits {
				require.NoError(t, c.Update([]string{"k", "edits"}, func(tx *seawall.Tx) error {
					edit(tx.Commands, n)
					return errOf(tx.Incr("edits"))
				}))
				switch n {
				case edits / 4:
					saving.Go(func() { assert.NoError(t, c.Backup(&backup)) })
				case edits / 2:
					kind.read(c.Commands, "k")
				case edits * 3 / 4:
					cachetest.Must(c.Copy("k", "copy", true))
				}
				runtime.Gosched()
			}
			saving.Wait()
			restored := cachetest.Must(seawall.Restore(&backup, options))
			defer restored.Close()
			for n := range int(cachetest.Must(restored.IncrBy("edits", 0))) {
				edit(model.Commands, n)
			}
			assert.True(t, rdb.Same(cachetest.Must(model.Dump("k")), cachetest.Must(restored.Dump("k"))))
		})
	}
}

// check compares a cache with a model that copies only by Dump and Restore.
func (kind copyKind) check(t *testing.T, dir string) {
	const rounds = 4
	keys, clock, r := []string{"a", "b", "c"}, cachetest.Clock(), rand.New(rand.NewPCG(1, 2))
	options := seawall.Options{Clock: clock, Dir: dir}
	c, model := cachetest.Open(t, options), cachetest.Open(t, seawall.Options{Clock: clock})
	compare := func(when string) {
		for _, key := range keys {
			require.True(t, rdb.Same(cachetest.Must(model.Dump(key)), cachetest.Must(c.Dump(key))), "%s %s", key, when)
		}
	}
	for i := range copyElements {
		kind.add(c.Commands, "a", i)
		kind.add(model.Commands, "a", i)
	}
	for round := range rounds {
		for i := range len(keys) - 1 { // the second is a copy of a copy
			src, dst := keys[(round+i)%len(keys)], keys[(round+i+1)%len(keys)]
			copyAnyhow(c.Commands, r, src, dst)
			cachetest.Must(model.Restore(dst, cachetest.Must(model.Dump(src)), types.RestoreArgs{Replace: true}))
		}
		var all sync.WaitGroup
		for _, key := range keys {
			own := rand.New(rand.NewPCG(r.Uint64(), 0))
			all.Go(func() {
				var held []string
				if round >= rounds/2 { // not sooner, as what was read is never overwritten, shared or not
					held = kind.read(c.Commands, key)
				}
				was := strings.Join(held, ",")
				kind.editBoth(t, c, model, key, own)
				assert.Equal(t, was, strings.Join(held, ","), "strings that were read have changed")
			})
		}
		if dir != "" && round%2 == 1 {
			assert.NoError(t, c.Save())
		}
		all.Wait()
		clock.Advance(time.Hour)
	}
	if compare("after the edits"); dir != "" {
		require.NoError(t, c.Close())
		c = cachetest.Open(t, options)
		compare("after reopening")
	}
}

// editBoth makes the same edits in c and the model, perhaps after some in c that are rolled back.
func (kind copyKind) editBoth(t *testing.T, c, model *seawall.Cache, key string, r *rand.Rand) {
	const edits = 40
	errUndo := errors.New("undo")
	assert.ErrorIs(t, c.Update([]string{key}, func(tx *seawall.Tx) error {
		for range r.IntN(2) * edits {
			kind.edit(tx.Commands, key, r.IntN(copyElements), r.IntN(copyElements))
		}
		return errUndo
	}), errUndo)
	for range edits {
		choice, i := r.IntN(copyElements), r.IntN(copyElements)
		kind.edit(c.Commands, key, choice, i)
		kind.edit(model.Commands, key, choice, i)
	}
}

func TestAStoredPartOfASortedSetKeepsItsOwnScores(t *testing.T) {
	c := cachetest.Must(seawall.Open(seawall.Options{}))
	defer c.Close()
	for _, name := range setSeries("n", 300) {
		cachetest.Must(c.ZAdd("whole", types.Z{Member: name}))
		cachetest.Must(c.SAdd("plain", name))
	}
	cachetest.Must(c.ZDiffStore("diff", "whole", "missing"))
	cachetest.Must(c.ZDiffStore("ones", "plain", "missing"))
	cachetest.Must(c.ZRangeStore("range", "whole", types.ByRank(0, 200)))
	member := cachetest.Must(c.ZRange("whole", types.ByRank(7, 7)))[0]
	for i, key := range []string{"diff", "whole", "range"} {
		assert.EqualValues(t, 1+i, cachetest.Must(c.ZIncrBy(key, float64(1+i), member)), key)
	}
	assert.EqualValues(t, 1, cachetest.Must(c.ZScore("ones", member)))
}
