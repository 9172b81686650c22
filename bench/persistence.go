package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/buntdb"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/persist"
)

const persistenceLegend = `16-byte keys and 64-byte values that compress well, with a TTL of one hour, in the system's temporary directory. Set is from
two goroutines, and all three sync once a second; Redis has appendonly and is redis-benchmark -P 128 -c 8. Result is Seawall's
ratio to Redis. Save and load are the median of three, in keys a second, against SAVE and DEBUG RELOAD into an empty server. A
pause is the 99.99th percentile of one writer's Sets, made back to back with the default log while the work goes on.`

func persistenceTable(s settings) table {
	keys := commas(s.ManyKeys) + " keys"
	ours := func(measure func() (float64, error)) entrant { return entrant{name: seawallName, measure: measure} }
	rows := []row{
		loggedSetRow(s),
		{"SyncAlways, 64 writers over one", []entrant{ours(s.groupCommitGain)}, "%.1fx", between("20x", 20, 1e9)},
		{"Save, " + keys, []entrant{ours(s.saveRate), s.redisRate([]string{"PING"}, []string{"SAVE"})}, "%.2fM/s", timesFaster(2, redisName)},
		{"Load, " + keys, []entrant{ours(s.loadRate), s.redisRate(flushAll, []string{"DEBUG", "RELOAD", "NOSAVE"})}, "%.2fM/s", timesFaster(2, redisName)},
	}
	pause := func(during string, measure func() (float64, error)) row {
		return row{fmt.Sprintf("Pause during %s, %s", during, keys), []entrant{ours(measure)}, "%.3f ms", between("under 1 ms", 0, 1)}
	}
	rows = append(rows, pause("a snapshot", s.snapshotPause), pause("resizes", s.resizePause), pause("a mass expiry", s.expiryPause))
	return table{title: "Persistence", legend: persistenceLegend, rows: rows}
}

// loggedStrings is seawallStrings with a directory.
func (s settings) loggedStrings() contender[stringCache] {
	return contender[stringCache]{seawallName, func(r room) (_ stringCache, err error) {
		if r.dir, err = os.MkdirTemp(s.Scratch, ""); err != nil {
			return stringCache{}, err
		}
		return openSeawallStrings(r)
	}}
}

func loggedSetRow(s settings) row {
	entrants := timed([]contender[stringCache]{s.loggedStrings(), {buntdbName, s.openBuntdb}}, stringWork{keys: s.FewKeys, writeShare: 1}.prepare)
	entrants = append(entrants, entrant{name: redisName, drive: func() (func() (float64, error), error) {
		if err := s.Redis.send([]string{"CONFIG", "SET", "appendonly", "yes"}); err != nil {
			return nil, err
		}
		return s.Redis.benchmark(setCommand(randomKey), s.FewKeys, redisPipeline, s.Slice)
	}})
	return row{"Set with the default log", entrants, "%.2fM/s", timesFaster(5, redisName).and(timesFaster(10, buntdbName))}
}

// setCommand is storedCache.write for Redis.
func setCommand(key string) []string {
	return []string{"SET", key, key + padding, "EX", strconv.Itoa(int(ttl.Seconds()))}
}

// writeKeys gives the server the first n keys.
func (s redisServer) writeKeys(n int) error {
	for ids := range slices.Chunk(firstIDs(n), 4096) {
		var commands [][]string
		for _, id := range ids {
			commands = append(commands, setCommand(keyOf(int(id))))
		}
		if err := s.send(commands...); err != nil {
			return err
		}
	}
	return nil
}

// openBuntdb only writes. Its default is to sync once a second.
func (s settings) openBuntdb(room) (stringCache, error) {
	db, err := buntdb.Open(s.Scratch + "/buntdb")
	options := &buntdb.SetOptions{Expires: true, TTL: ttl}
	return stringCache{play: func(s script) (t tally) {
		for i := range s.writes {
			t.check(db.Update(func(tx *buntdb.Tx) error {
				_, _, err := tx.Set(s.key(i), s.value(s.key(i)), options)
				return err
			}) == nil)
		}
		return t
	}}, err
}

// A storedCache is a cache with a directory.
type storedCache struct {
	*seawall.Cache
	options seawall.Options
}

// openStored gives a cache a new directory and its first n keys.
func (s settings) openStored(options seawall.Options, n int) (_ *storedCache, err error) {
	if options.Dir, err = os.MkdirTemp(s.Scratch, ""); err != nil {
		return nil, err
	}
	c := &storedCache{options: options}
	if err := c.reopen(); err != nil {
		return nil, err
	}
	return c, c.fill(n)
}

func (c *storedCache) fill(n int) error {
	return forIDs(n, func(id int64) error { return c.write(int(id)) })
}

func (c *storedCache) write(id int) error {
	key := keyOf(id)
	return c.Set(key, key+padding, ttl)
}

// closeWith closes the cache, which must have n keys.
func (c *storedCache) closeWith(n int) error {
	return errors.Join(checked(gave(int64(n))(c.DBSize())), c.Close())
}

func (c *storedCache) reopen() (err error) {
	c.Cache, err = seawall.Open(c.options)
	return err
}

func (s settings) groupCommitGain() (float64, error) {
	c, err := s.openStored(seawall.Options{Persist: persist.Options{Sync: persist.SyncAlways}}, 0)
	if err != nil {
		return 0, err
	}
	steps := make([]step, 64)
	for id := range steps {
		steps[id] = func() tally {
			t := tally{Ops: 1}
			t.check(c.write(id) == nil)
			return t
		}
	}
	return rateRatio(steps, steps[:1], s.Rounds, s.Slice)
}

// keyRate times work three times, each after prepare, and returns the median in millions of keys a second.
func (s settings) keyRate(prepare, work func() error) (float64, error) {
	var rates []float64
	for range 3 {
		if err := prepare(); err != nil {
			return 0, err
		}
		runtime.GC()
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		rates = append(rates, float64(s.ManyKeys)/time.Since(start).Seconds()/1e6)
	}
	return quantile(rates, 0.5), nil
}

func (s settings) saveRate() (float64, error) {
	c, err := s.openStored(seawall.Options{}, s.ManyKeys)
	if err != nil {
		return 0, err
	}
	return s.keyRate(c.Save, c.Save) // the first also ends any compaction under way
}

func (s settings) loadRate() (float64, error) {
	c, err := s.openStored(seawall.Options{}, s.ManyKeys)
	if err == nil {
		err = c.Save()
	}
	if err != nil {
		return 0, err
	}
	return s.keyRate(func() error { return c.closeWith(s.ManyKeys) }, c.reopen)
}

// redisRate is keyRate for a command, after another, on a server that has saved the keys.
func (s settings) redisRate(prepare, work []string) entrant {
	r := s.Redis
	return entrant{name: redisName, measure: func() (float64, error) {
		err := errors.Join(r.send([]string{"CONFIG", "SET", "appendonly", "no"}, flushAll), r.writeKeys(s.ManyKeys), r.send([]string{"SAVE"}))
		if err != nil {
			return 0, err
		}
		return s.keyRate(func() error { return r.send(prepare) }, func() error { return r.send(work) })
	}}
}
