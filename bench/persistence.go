package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/buntdb"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/persist"
)

const persistenceLegend = `16-byte keys and 64-byte values that compress well, with a TTL of one hour, in the system's temporary directory. Set is from
two goroutines, and all three sync once a second; Redis has appendonly and is redis-benchmark -P 128 -c 8. Result is Seawall's
ratio to Redis. Save and load are the median of three, in keys a second, against SAVE and DEBUG RELOAD into an empty server. A
pause is the 99.99th percentile of one writer's Sets, made back to back with the default log while the work goes on.`

func persistenceTable(s settings) table {
	keys := humanize.Comma(int64(s.ManyKeys)) + " keys"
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

func loggedSetRow(s settings) row {
	logged := contender[stringCache]{seawallName, func(r room) (_ stringCache, err error) {
		if r.dir, err = os.MkdirTemp(s.Scratch, ""); err != nil {
			return stringCache{}, err
		}
		return openSeawallStrings(r)
	}}
	entrants := timed([]contender[stringCache]{logged, {buntdbName, s.openBuntdb}}, stringWork{keys: s.FewKeys, writeShare: 1}.prepare)
	entrants = append(entrants, entrant{name: redisName, drive: func() (func() (float64, error), error) {
		if _, err := s.Redis.do([]string{"CONFIG", "SET", "appendonly", "yes"}); err != nil {
			return nil, err
		}
		const key = "key:__rand_int__"
		turn, err := s.Redis.benchmark([]string{"SET", key, key + padding, "EX", ttlSeconds}, s.FewKeys, redisPipeline, s.Slice)
		return func() (float64, error) {
			rate, err := turn()
			return rate / 1e6, err
		}, err
	}})
	return row{"Set with the default log", entrants, "%.2fM/s", timesFaster(5, redisName).and(timesFaster(10, buntdbName))}
}

var ttlSeconds = strconv.Itoa(int(ttl.Seconds()))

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
func (s settings) openStored(options seawall.Options, n int) (c storedCache, err error) {
	if options.Dir, err = os.MkdirTemp(s.Scratch, ""); err != nil {
		return c, err
	}
	c.options = options
	c.Cache, err = seawall.Open(options)
	for id := 0; id < n && err == nil; id++ {
		err = c.write(id)
	}
	return c, err
}

func keyOf(id int) string { return string(appendKey(make([]byte, 0, keySize), int64(id))) }

func (c storedCache) write(id int) error {
	key := keyOf(id)
	return c.Set(key, key+padding, ttl)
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
	writers := map[string][]step{"many": steps, "one": steps[:1]}
	scored, err := alternate([]string{"many", "one"}, s.Rounds, func(name string) (reading, error) { return runSlice(writers[name], s.Slice), nil })
	if err != nil {
		return 0, err
	}
	return quantile(ratios(scored["many"], scored["one"]), 0.5), nil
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
	return s.keyRate(func() error {
		if n, err := c.DBSize(); err != nil || n != int64(s.ManyKeys) {
			return errors.Join(fmt.Errorf("the cache has %d keys", n), err)
		}
		return c.Close()
	}, func() (err error) {
		c.Cache, err = seawall.Open(c.options)
		return err
	})
}

// redisRate is keyRate for a command, after another, on a server that has saved the keys.
func (s settings) redisRate(prepare, work []string) entrant {
	send := func(commands ...[]string) error {
		_, err := s.Redis.do(commands...)
		return err
	}
	return entrant{name: redisName, measure: func() (float64, error) {
		err := send([]string{"CONFIG", "SET", "appendonly", "no"}, flushAll)
		for id := 0; id < s.ManyKeys && err == nil; {
			var batch [][]string
			for ; id < s.ManyKeys && len(batch) < 4096; id++ {
				batch = append(batch, []string{"SET", keyOf(id), keyOf(id) + padding, "EX", ttlSeconds})
			}
			err = send(batch...)
		}
		if err = errors.Join(err, send([]string{"SAVE"})); err != nil {
			return 0, err
		}
		return s.keyRate(func() error { return send(prepare) }, func() error { return send(work) })
	}}
}

// pause writes the key that id gives for 0, 1 and so on, until done, and returns the 99.99th percentile in milliseconds.
func (c storedCache) pause(id func(i int) int, done func(i int) bool) (float64, error) {
	waits := make([]float64, 0, 1<<21)
	for i := 0; i == 0 || !done(i); i++ {
		start := time.Now()
		if err := c.write(id(i)); err != nil {
			return 0, err
		}
		waits = append(waits, time.Since(start).Seconds()*1e3)
	}
	return quantile(waits, 0.9999), nil
}

func (c storedCache) pauseDuring(work func() error, id func(i int) int) (float64, error) {
	var done atomic.Bool
	outcome := make(chan error)
	go func() {
		err := work()
		done.Store(true)
		outcome <- err
	}()
	pause, err := c.pause(id, func(int) bool { return done.Load() })
	return pause, errors.Join(err, <-outcome)
}

func (s settings) snapshotPause() (float64, error) {
	c, err := s.openStored(seawall.Options{}, s.ManyKeys)
	if err != nil {
		return 0, err
	}
	return c.pauseDuring(c.Save, func(i int) int { return i % s.ManyKeys })
}

func (s settings) resizePause() (float64, error) {
	c, err := s.openStored(seawall.Options{}, 0)
	if err != nil {
		return 0, err
	}
	return c.pause(func(i int) int { return i }, func(i int) bool { return i == s.ManyKeys })
}

func (s settings) expiryPause() (float64, error) {
	clock := expire.NewManual(time.Now())
	c, err := s.openStored(seawall.Options{Clock: clock}, s.ManyKeys)
	if err != nil {
		return 0, err
	}
	return c.pauseDuring(func() error {
		clock.Advance(ttl) // runs the sweep
		return nil
	}, func(i int) int { return s.ManyKeys + i%s.FewKeys })
}
