package state_test

import (
	"bytes"
	"log/slog"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/types"
)

// A replica is a paused store with one keyspace.
type replica struct {
	*state.State
	store *store.Store
	keys  types.Commands
}

func newReplica(t testing.TB) replica {
	s := store.New(store.Config{Clock: cachetest.Clock(), Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	s.Pause()
	keys := cachetest.Must(keyspace.New(s, keyspace.Config{Label: "db:0"}))
	return replica{state.New(s, keys), s, types.Commands(keys)}
}

func (r replica) copyTo(emit func(payload []byte) error) error {
	return r.Snapshot(func() error { return nil }, emit)
}

// A tape is a journal that joins its payloads.
type tape struct{ bytes.Buffer }

func (j *tape) Append(payload []byte) (uint64, error) { _, err := j.Write(payload); return 0, err }
func (*tape) Wait(uint64) error                       { return nil }
func (j *tape) AppendLoss(payload []byte)             { _, _ = j.Append(payload) }

func (*tape) Flushed() error { return nil }
func (*tape) Close() error   { return nil }

func must[T any](_ T, err error) { cachetest.Must(0, err) }

// histories change the key "k" in many ways. A long member makes a collection take its large form.
var histories = []func(c types.Commands, member string){
	func(c types.Commands, member string) {
		must(0, c.Set("k", member, time.Hour))
		must(c.Append("k", member))
		must(c.SetRange("k", 3, "range"))
		must(c.SetBit("k", 2000, true))
		must(c.PFAdd("hll", member))
		must(c.Persist("k"))
		must(0, c.Rename("k", "moved"))
		must(c.Del("hll"))
	},
	func(c types.Commands, member string) {
		must(c.HSetMap("k", map[string]string{"a": member, "b": "2", "c": "3"}))
		must(c.HDel("k", "c"))
		must(c.Copy("k", "plain", false))
		must(c.HExpire("k", time.Hour, "a", "b"))
		must(c.HPersist("k", "b"))
	},
	func(c types.Commands, member string) {
		must(0, c.FlushAll())
		must(c.RPush("k", "a", strings.Repeat(member, len(member)), "b", "c", "d"))
		must(c.LInsertAfter("k", "a", "e"))
		must(0, c.LSet("k", 2, "f"))
		must(c.LRem("k", 1, "c"))
		must(c.LPop("k"))
		must(0, c.LTrim("k", 0, 2))
	},
	func(c types.Commands, member string) {
		for i := range 6 * len(member) {
			must(c.SAdd("numbers", strconv.Itoa(i)))
		}
		must(c.Del("numbers"))
	},
	func(c types.Commands, member string) {
		must(c.SAdd("numbers", "1", "70000"))
		must(c.SAdd("k", "1", "a", member))
		must(c.SRem("k", "a"))
		must(c.Expire("k", time.Hour))
	},
	func(c types.Commands, member string) {
		must(c.ZAdd("k", types.Z{Member: member, Score: 1}, types.Z{Member: "a", Score: 2.5}, types.Z{Member: "b"}))
		must(c.ZIncrBy("k", 7, "a"))
		must(c.ZRem("k", "b"))
	},
	func(c types.Commands, member string) {
		var ids []types.XID
		for range 5 {
			ids = append(ids, cachetest.Must(c.XAdd("k", "field", member)))
		}
		must(0, c.XGroupCreate("k", "group", types.XGroupStart{}))
		must(c.XReadGroup(types.XReadGroupArgs{Group: "group", Consumer: "a"}, types.XFrom{Key: "k", New: true}))
		must(c.XAck("k", "group", ids[0]))
		must(c.XClaim("k", types.XClaimArgs{Group: "group", Consumer: "b"}, ids[1]))
		must(c.XDel("k", ids[2]))
		must(c.XTrim("k", types.XTrimArgs{MaxLen: 3}))
		must(c.XGroupDelConsumer("k", "group", "b"))
	},
}

// payloads returns the log and the snapshot of each history.
func payloads(t testing.TB) (all [][]byte) {
	for _, history := range histories {
		for _, member := range []string{"m", strings.Repeat("m", 100)} {
			r, log := newReplica(t), new(tape)
			r.store.Resume(log)
			history(r.keys, member)
			all = append(all, log.Bytes())
			require.NoError(t, r.copyTo(func(payload []byte) error {
				all = append(all, bytes.Clone(payload))
				return nil
			}))
		}
	}
	return all
}

func payloadOf(records ...record.Record) (payload []byte) {
	for i := range records {
		payload = record.Append(payload, &records[i])
	}
	return payload
}

func TestWhatACacheWritesIsAccepted(t *testing.T) {
	for _, payload := range payloads(t) {
		require.NoError(t, newReplica(t).Apply(payload))
	}
}

func TestRecordsThatMakeNoSenseAreRefused(t *testing.T) {
	keys := record.Record{Op: record.Space, Key: "db:0"}
	for name, records := range map[string][]record.Record{
		"no namespace":        {{Op: record.Clear}},
		"unknown namespace":   {{Op: record.Space, Key: "other"}},
		"nothing selected":    {keys, {Op: record.Edit}},
		"missing key":         {keys, {Op: record.Move, Key: "k"}},
		"small value":         {keys, {Op: record.String, Key: "k"}, {Op: record.Select, Key: "k"}},
		"unknown kind":        {keys, {Op: record.Large, Kind: 99}},
		"no packed form":      {keys, {Op: record.Packed, Kind: cell.Stream}},
		"broken packed value": {keys, {Op: record.Packed, Kind: cell.List, Value: "\xff"}},
	} {
		assert.Error(t, newReplica(t).Apply(payloadOf(records...)), name)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// padsAString reports whether a payload may write far into a string. As with SETRANGE, that rightly takes up to 512 MiB.
func padsAString(payload []byte) bool {
	var r record.Record
	hasString := false
	for records := record.NewReader(payload); records.Next(&r) == nil; {
		hasString = hasString || r.Op == record.Large && r.Kind == cell.String || len(r.Value) >= 1<<16
		if hasString && r.Op == record.Edit && r.Change.N > 1<<13 && r.Change.N <= 512<<20 {
			return true
		}
	}
	return false
}

// Salvage goes on after a refused payload, so whatever Apply leaves behind must be sound, and survive a snapshot.
func FuzzApply(f *testing.F) {
	for _, payload := range payloads(f) {
		f.Add(payload)
	}
	f.Add(payloadOf(record.Record{Op: record.Space, Key: state.MapPrefix + "m"}, record.Record{Op: record.String, Key: "\x01", Value: "\x02"}))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if padsAString(payload) {
			return
		}
		first, second := newReplica(t), newReplica(t)
		before := allocated()
		_ = first.Apply(payload)
		require.Less(t, allocated()-before, uint64(4<<20+len(payload)<<14))
		require.NoError(t, first.store.Check())
		require.NoError(t, second.Load(func() error { return first.copyTo(second.Apply) }))
		require.NoError(t, second.store.Check())
		asSnapshot := newReplica(t)
		require.NoError(t, asSnapshot.Load(func() error { _ = asSnapshot.Apply(payload); return nil }))
		require.NoError(t, asSnapshot.store.Check())
		require.ElementsMatch(t, cachetest.Must(first.keys.Keys("*")), cachetest.Must(second.keys.Keys("*")))
	})
}

func TestALoadedSnapshotHasEveryKeyOfEveryDatabase(t *testing.T) {
	source, loaded := newReplica(t), newReplica(t)
	for _, db := range []int{0, 3} {
		keys := cachetest.Must(source.keys.Select(db))
		for i := range 5000 {
			name := strconv.Itoa(db + i)
			if i%100 == 0 { // large values are in the tables before the small ones come
				must(keys.HSet(name, "field", strings.Repeat("x", 200)))
			} else {
				must(0, keys.Set(name, name, time.Duration(i%2)*time.Hour))
			}
		}
	}
	require.NoError(t, loaded.Load(func() error { return source.copyTo(loaded.Apply) }))
	require.NoError(t, loaded.store.Check())
	for _, db := range []int{0, 3} {
		want, got := cachetest.Must(source.keys.Select(db)), cachetest.Must(loaded.keys.Select(db))
		assert.EqualValues(t, 5000, cachetest.Must(got.DBSize()))
		for _, key := range cachetest.Must(want.Keys("*")) {
			require.Equal(t, cachetest.Must(want.Dump(key)), cachetest.Must(got.Dump(key)))
			require.Equal(t, cachetest.Must(want.TTL(key)), cachetest.Must(got.TTL(key)))
		}
	}
}
