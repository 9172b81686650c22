package main

import (
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall"
)

const largeLegend = `One operation for each type, as in the table of data structures but with every member in use. Replay opens a directory
whose log has one Set for each key, against DEBUG LOADAOF. Compaction is Save after every key was overwritten, against
BGREWRITEAOF. Both count keys. All rows have 5 rounds.`

func largeTable(s settings) table {
	var batches []batch
	for _, op := range operations() {
		if slices.Contains([]string{"HSet", "SRem and SAdd", "LIndex of the middle", "SetBit on and off", "XRange of 1", "ZAdd", "GeoSearch"}, op.name) {
			r := op.row(s, 10*s.Sizes[len(s.Sizes)-1])
			r.entrants, r.target = r.entrants[:2], timesFaster(op.overRedis, redisName)
			batches = append(batches, batch{fewRounds, []row{r}})
		}
	}
	return batchTable("Large collections and logs, against Redis", largeLegend, -1, append(batches, logCalls(s))...)
}

func logCalls(s settings) batch {
	n := s.ManyKeys / 5 // few enough that no compaction starts by itself
	stored := func() (*storedCache, error) { return s.openStored(seawall.Options{}, n) }
	closeFull := func(c *storedCache) error { return c.closeWith(n) }
	overwrite := func(c *storedCache) error { return c.fill(n) }
	logged := func() (redisServer, error) { return s.Redis, s.Redis.logKeys(n) }
	replay := func(r redisServer) error { return r.send([]string{"DEBUG", "LOADAOF"}) }
	add := func(name string, ours, theirs entrant) row {
		ours.name, theirs.name = seawallName, redisName
		return row{name + ", " + commas(n) + " keys", []entrant{ours, theirs}, "%.2fM/s", against(redisName)}
	}
	return batch{fewRounds, []row{
		add("Replay of a log", whole(stored, n, closeFull, (*storedCache).reopen), whole(logged, n, asItIs, replay)),
		add("Compaction", whole(stored, n, overwrite, (*storedCache).Save), whole(logged, n, asItIs, redisServer.rewriteLog)),
	}}
}

// logKeys leaves the server with an empty snapshot and a log of n keys.
func (s redisServer) logKeys(n int) error {
	if err := s.send(flushAll, []string{"CONFIG", "SET", "auto-aof-rewrite-percentage", "0", "appendonly", "yes"}); err != nil {
		return err
	}
	if err := s.awaitRewrite(); err != nil {
		return err
	}
	return s.writeKeys(n)
}

// rewriteLog raises hz, since the server notices the end of a rewrite only at its next tick.
func (s redisServer) rewriteLog() error {
	if err := s.send([]string{"CONFIG", "SET", "hz", "500"}, []string{"BGREWRITEAOF"}); err != nil {
		return err
	}
	return s.awaitRewrite()
}

func (s redisServer) awaitRewrite() error {
	for ; ; time.Sleep(2 * time.Millisecond) {
		info, err := s.do([]string{"INFO", "persistence"})
		if err != nil || strings.Contains(info, "aof_rewrite_in_progress:0") && strings.Contains(info, "aof_rewrite_scheduled:0") {
			return err
		}
	}
}
