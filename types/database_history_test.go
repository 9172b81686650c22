package types_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

func TestAHashExpiresAfterTheSweepTookAField(t *testing.T) {
	for name, other := range map[string]time.Duration{"the only timed field": 0, "another is due after the key": time.Hour} {
		clock := cachetest.Clock()
		options := seawall.Options{Dir: t.TempDir(), Clock: clock}
		c := cachetest.Open(t, options)
		cachetest.Must(c.HSet("h", "brief", ""))
		cachetest.Must(c.HSet("h", "other", ""))
		cachetest.Must(c.HExpire("h", time.Second, "brief"))
		if other > 0 {
			cachetest.Must(c.HExpire("h", other, "other"))
		}
		cachetest.Must(c.Expire("h", time.Minute))
		require.NoError(t, cachetest.Must(c.Select(1)).Set("h", "stays", 0))
		clock.Advance(2 * time.Second)
		clock.Advance(time.Minute)
		assert.Zero(t, cachetest.Must(c.DBSize()), name)
		assert.Empty(t, cachetest.Must(c.Keys("*")), name)

		require.NoError(t, c.UpdateAll(func(tx *seawall.Tx) error {
			return errors.Join(tx.SwapDB(0, 1), errOf(cachetest.Must(tx.Select(1)).Exists("h")))
		}))
		require.NoError(t, c.Close())
		value, _ := cachetest.Open(t, options).Get("h")
		assert.Equal(t, "stays", value, name)
	}
}

const historyDBs = 3

// changeAtRandom makes one change. Its failures, such as a wrong type, are part of the history.
func changeAtRandom(c types.Commands, r *rand.Rand) {
	db, other := cachetest.Must(c.Select(r.IntN(historyDBs))), r.IntN(historyDBs)
	kind := r.IntN(4)
	key, twin := fmt.Sprint(kind, ":", r.IntN(6)), fmt.Sprint(kind, ":", r.IntN(6))
	field, ttl := strconv.Itoa(r.IntN(4)), time.Duration(1+r.IntN(500))*time.Millisecond
	text := strings.Repeat(strconv.Itoa(r.IntN(10)), []int{1, 100, 300}[r.IntN(3)])
	switch r.IntN(16) {
	case 0:
		_ = db.SwapDB(other, r.IntN(historyDBs))
	case 1:
		_, _ = db.Move(key, other)
	case 2:
		_, _ = db.CopyToDB(key, other, twin, true)
	case 3:
		_ = db.Rename(key, twin)
	case 4, 5:
		_, _ = db.Expire(key, 2*ttl)
	case 6, 7:
		_, _ = db.HExpire("0"+key[1:], ttl, field)
	case 8:
		_, _ = db.SRem("1"+key[1:], text)
		_, _ = db.LPop("2" + key[1:])
		_ = db.Set("3"+key[1:], text, 0)
	case 9:
		if r.IntN(20) == 0 {
			_ = db.FlushDB()
		}
	default:
		_, _ = db.HSet("0"+key[1:], field, text)
		_, _ = db.SAdd("1"+key[1:], text)
		_, _ = db.RPush("2"+key[1:], text)
		_, _ = db.Append("3"+key[1:], text)
	}
}

// describeDatabases fails if a listed key does not exist.
func describeDatabases(t *testing.T, c types.Commands) (all []string) {
	for i := range historyDBs {
		db := cachetest.Must(c.Select(i))
		for _, key := range cachetest.Must(db.Keys("*")) {
			hash, _ := db.HGetAll(key)
			times, _ := db.HExpireTime(key, "0", "1", "2", "3")
			members, _ := db.SMembers(key)
			elements, _ := db.LRange(key, 0, -1)
			text, _ := db.Get(key)
			deadline, err := db.ExpireTime(key)
			assert.NoError(t, err, key)
			slices.Sort(members)
			all = append(all, fmt.Sprint(i, key, deadline, hash, times, members, elements, text))
		}
	}
	slices.Sort(all)
	return all
}

func TestAConcurrentHistoryOfSeveralDatabasesIsRecovered(t *testing.T) {
	abort := errors.New("abort")
	for seed, options := range []seawall.Options{{}, {MaxKeys: 40}, {MaxMemory: 64 << 20, Evict: evict.AllKeysLRU}} {
		clock := cachetest.Clock()
		options.Dir, options.Clock = t.TempDir(), clock
		c := cachetest.Open(t, options)
		var all sync.WaitGroup
		for g := range 3 {
			all.Go(func() {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(g)))
				for i := range 600 {
					switch changeAtRandom(c.Commands, r); {
					case g == 0 && i%4 == 0:
						clock.Advance(20 * time.Millisecond)
					case g == 1 && i%200 == 100:
						assert.NoError(t, c.Save())
					case g == 2 && i%10 == 0:
						_ = c.UpdateAll(func(tx *seawall.Tx) error {
							for range 8 {
								changeAtRandom(tx.Commands, r)
							}
							return []error{nil, abort}[r.IntN(2)]
						})
					}
				}
			})
		}
		all.Wait()
		require.NoError(t, keyspace.Handle(c.Commands).Check())
		var backup bytes.Buffer
		require.NoError(t, c.Backup(&backup))
		want := describeDatabases(t, c.Commands)
		require.NoError(t, c.Close())

		restored := cachetest.Must(seawall.Restore(&backup, seawall.Options{Clock: clock}))
		for _, c := range []*seawall.Cache{cachetest.Open(t, options), restored} {
			assert.Equal(t, want, describeDatabases(t, c.Commands))
			assert.NoError(t, errors.Join(keyspace.Handle(c.Commands).Check(), c.Close()))
		}
	}
}
