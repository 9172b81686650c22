package main

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
)

// A scenario is a burst of traffic from as many clients as there are users, all starting together.
type scenario struct {
	title   string
	rounds  int64                           // requests that each client makes, one after another
	id      func(client, round int64) int64 // the user that a request asks for
	expired bool                            // every user was cached, just over a TTL ago
	down    bool                            // the database fails every query
}

var (
	stampede = scenario{
		title:  "Stampede: everyone wants the same user, who is not cached",
		rounds: 1,
		id:     func(_, _ int64) int64 { return 42 },
	}
	flood = scenario{
		title:  "Flood: ids that do not exist, never the same one twice",
		rounds: 10,
		id:     func(client, round int64) int64 { return numUsers*(round+1) + client },
	}
	massExpiry = scenario{
		title:   "Mass expiry: every user expires at the same moment",
		rounds:  1,
		id:      ownID,
		expired: true,
	}
	outage = scenario{
		title:   "Outage: every user has expired, and the database is down",
		rounds:  5,
		id:      ownID,
		expired: true,
		down:    true,
	}

	scenarios = []scenario{stampede, flood, massExpiry, outage}
)

func ownID(client, _ int64) int64 { return client }

type result struct {
	requests, failed int // seen by the clients
	queries, peak    int // seen by the database
}

// run plays the scenario against a new cache. What it takes to fill the cache or build its filter is not counted.
func (s scenario) run(ctx context.Context, db *database, open opener) (result, error) {
	clock := expire.NewManual(time.Now())
	cache, err := open(ctx, db, clock)
	if err != nil {
		return result{}, err
	}
	defer cache.Close()

	if s.expired {
		if warmUp := (scenario{rounds: 1, id: ownID}).send(ctx, db, cache); warmUp.failed > 0 {
			return result{}, errors.New("could not fill the cache")
		}
		clock.Advance(ttl + time.Second)
	}
	if !s.down {
		return s.send(ctx, db, cache), nil
	}
	var r result
	err = db.whileDown(ctx, func() { r = s.send(ctx, db, cache) })
	return r, err
}

func (s scenario) send(ctx context.Context, db *database, cache userCache) result {
	var requests, failed atomic.Int64
	var clients sync.WaitGroup
	start := make(chan struct{})
	for client := int64(1); client <= numUsers; client++ {
		clients.Go(func() {
			<-start
			for round := range s.rounds {
				requests.Add(1)
				if !answersRightly(ctx, cache, s.id(client, round)) {
					failed.Add(1)
				}
			}
		})
	}
	close(start)
	clients.Wait()

	queries, peak := db.takeCounts()
	return result{requests: int(requests.Load()), failed: int(failed.Load()), queries: queries, peak: peak}
}

// answersRightly makes one request. For an id that does not exist, the right answer is "no rows".
func answersRightly(ctx context.Context, cache userCache, id int64) bool {
	u, err := cache.Get(ctx, id)
	if id > numUsers {
		return errors.Is(err, sql.ErrNoRows)
	}
	return err == nil && u.ID == id
}
