package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"
)

const floodsLegend = `Each cache has every protection that its library offers; see floodcaches.go. A load takes 10 ms, however many
run. A cell has the loads that reached the source, the most at once, the requests that failed or were unanswered 3 s into the
flood, and those that got an older row than the source had. After an expiry that is a backup, which Seawall gives to a request
whose load has waited 1 s and otter gives at once. After a clear it is a wrong answer.`

const (
	loadTime      = 10 * time.Millisecond
	floodPatience = 3 * time.Second
	shortTTL      = 300 * time.Millisecond
)

// A flood is requests from clients that start together.
type flood struct {
	name            string
	clients, rounds int
	id              func(client, round int) int
	// prelude, if set, runs while every row has version 0, and leaves them at 1.
	prelude func(*floodSource, shield)
	ttl     time.Duration
	target  target
}

// floods are against a source of so many rows.
func floods(rows int) []flood {
	ownID := func(client, _ int) int { return client }
	expire := func(db *floodSource, s shield) {
		for id := range db.rows {
			s.set(id, 0)
		}
		db.version.Store(1)
		time.Sleep(shortTTL + loadTime)
	}
	return []flood{{
		name: "Stampede, " + commas(rows) + " requests for one cold key", clients: rows, rounds: 1, ttl: ttl,
		id: func(_, _ int) int { return 0 }, target: between("1 load", 1, 1),
	}, {
		name: "Absent ids, " + commas(10*rows) + " different ones", clients: rows / 10, rounds: 100, ttl: ttl,
		id: func(client, round int) int { return rows*(1+round) + client }, target: between("2% get through", 0, float64(rows)/5),
	}, {
		name: "Mass expiry, " + commas(rows) + " keys read at once", clients: rows, rounds: 1, ttl: shortTTL, id: ownID, prelude: expire,
	}, {
		name: "Outage, " + commas(rows/10) + " expired keys read 10 times", clients: rows / 10, rounds: 10, ttl: shortTTL, id: ownID,
		prelude: func(db *floodSource, s shield) {
			expire(db, s)
			db.down.Store(true)
		},
	}, {
		name: "Clear during a load, then " + commas(rows/10) + " requests", clients: rows / 10, rounds: 1, ttl: ttl,
		id: func(_, _ int) int { return 0 }, prelude: clearDuringLoad,
	}}
}

func clearDuringLoad(db *floodSource, s shield) {
	var cleared sync.WaitGroup
	db.afterRead = sync.OnceFunc(func() {
		db.version.Store(1)
		cleared.Go(s.clear)
		time.Sleep(10 * loadTime) // and not cleared.Wait, since a cache may make the clear wait for the load
	})
	_, _ = s.get(context.Background(), 0) // either version is right for this one
	cleared.Wait()
}

func floodsTable(s settings) table {
	t := table{title: "Floods", legend: floodsLegend}
	for _, f := range floods(s.FewKeys) {
		r := row{name: f.name, format: "%.0f", target: f.target}
		for _, c := range shields {
			r.entrants = append(r.entrants, entrant{name: c.name, describe: func() (reading, error) {
				counts, err := f.run(s.FewKeys, c.open)
				return counts.reading(), err
			}})
		}
		t.rows = append(t.rows, r)
	}
	return t
}

type floodCounts struct{ loads, peak, failed, stale int64 }

func (c floodCounts) reading() reading {
	return reading{Figure: float64(c.loads), Note: fmt.Sprintf(", %d at once, %d failed, %d stale", c.peak, c.failed, c.stale)}
}

func (f flood) run(rows int, open openShield) (floodCounts, error) {
	db := &floodSource{rows: int64(rows), afterRead: func() {}}
	s, err := open(db, f.ttl)
	if err != nil {
		return floodCounts{}, err
	}
	if f.prelude != nil {
		f.prelude(db, s)
	}
	ctx, cancel := context.WithTimeout(context.Background(), floodPatience)
	defer cancel()
	var failed, stale atomic.Int64
	var clients sync.WaitGroup
	start := make(chan struct{})
	for client := range f.clients {
		clients.Go(func() {
			<-start
			for round := range f.rounds {
				id := int64(f.id(client, round))
				if version, err := s.get(ctx, id); err != nil {
					failed.Add(1)
				} else if version != db.read(id) {
					stale.Add(1)
				}
			}
		})
	}
	close(start)
	clients.Wait()
	counts := db.settle()
	counts.failed, counts.stale = failed.Load(), stale.Load()
	return counts, nil
}

// A floodSource has the rows from 0 to rows-1, all of one version.
type floodSource struct {
	rows      int64
	version   atomic.Int64
	down      atomic.Bool
	afterRead func()

	mu      sync.Mutex
	running int64
	counts  floodCounts
}

var errOutage = errors.New("the source is down")

func (db *floodSource) read(id int64) int64 {
	if id >= db.rows {
		return noRow
	}
	return db.version.Load()
}

// loadOr returns a load function that gives notFound for an absent row.
func (db *floodSource) loadOr(notFound error) func(context.Context, int64) (int64, error) {
	return func(ctx context.Context, id int64) (int64, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		db.count(1)
		defer db.count(-1)
		version := db.read(id)
		db.afterRead()
		switch time.Sleep(loadTime); {
		case db.down.Load():
			return 0, errOutage
		case version == noRow:
			return noRow, notFound
		}
		return version, nil
	}
}

func (db *floodSource) count(change int64) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.running += change
	db.counts.loads += max(change, 0)
	db.counts.peak = max(db.counts.peak, db.running)
}

// settle returns the counts once the loads in the background have stopped.
func (db *floodSource) settle() (counts floodCounts) {
	for quiet := false; !quiet; {
		time.Sleep(5 * loadTime)
		db.mu.Lock()
		quiet, counts = db.running == 0 && counts == db.counts, db.counts
		db.mu.Unlock()
	}
	return counts
}

func (db *floodSource) ids(context.Context) iter.Seq2[int64, error] {
	return idsBelow(int(db.rows))
}
