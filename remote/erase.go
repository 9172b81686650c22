package remote

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/fleet"
)

// groupOf names the entries in a key's Cluster slot as if they were a loader.
//
// An entry that could not be erased may come back with its node at any time, but a key's stamp is soon forgotten. So its
// group is cleared: that stamp lasts as long as the log, and costs only entries of the same node.
func (t *Tier) groupOf(key fleet.Key) string {
	return "\x00" + strconv.Itoa(int(clusterSlotOf(t.entryKey(key))))
}

// erase deletes the entries and leases of a batch's keys, and returns a notice for the group of each that may be left.
// The error is that of the log's node, which is the only one to be tried whatever its breaker says.
func (t *Tier) erase(b batch, at fleet.Position) (unerased []notice, _ error) {
	var (
		commands []command
		notices  []notice
	)
	for i, n := range b.notices {
		args := []any{"erase"}
		if b.tokens[i] != "" {
			args = append(args, b.tokens[i], at+1, t.options.Lease.Milliseconds())
		}
		if slotsOf(n.Change) == nil {
			commands, notices = append(commands, t.entryCommand(n.Key, args...)), append(notices, n)
		}
	}
	var (
		sending  sync.WaitGroup
		mu       sync.Mutex
		logError error
	)
	for _, p := range t.pack(commands) {
		sending.Go(func() {
			hasLog, err := p.pipe == t.pipeFor(t.logKey()), errOpen
			if hasLog || !p.pipe.breaker.tripped() {
				_, err = bounded(t.life, t, t.options.Budget, func(ctx context.Context) ([]*redis.Cmd, error) { return t.run(ctx, p.commands) })
				p.pipe.breaker.report(!unanswered(err))
			}
			if err == nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if hasLog {
				logError = err
			}
			for _, i := range p.places {
				n := notice{notices[i].from, fleet.Change{Kind: fleet.Clear, Key: fleet.Key{Loader: t.groupOf(notices[i].Key)}}}
				if !slices.Contains(unerased, n) {
					unerased = append(unerased, n)
				}
			}
		})
	}
	sending.Wait()
	return unerased, logError
}
