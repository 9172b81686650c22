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
func (t *Tier) erase(b batch, at fleet.Position) (unerased []notice, err error) {
	var (
		commands []command
		notices  []notice
		seen     = map[fleet.Key]bool{}
	)
	// Only a key's last erasure is sent. Two could change places on the way, and leave an overtaken Set its lease.
	for i, n := range slices.Backward(b.notices) {
		if slotsOf(n.Change) != nil || seen[n.Key] {
			continue
		}
		seen[n.Key] = true
		args := []any{"erase"}
		if b.tokens[i] != "" {
			args = append(args, b.tokens[i], at+1, t.options.Lease.Milliseconds())
		}
		commands, notices = append(commands, t.entryCommand(n.Key, args...)), append(notices, n)
	}
	if commands == nil {
		return nil, nil
	}
	var sending sync.WaitGroup
	parcels, toLog := t.pack(commands), t.pipeFor(t.logKey())
	failures := make([]error, len(parcels))
	for i, p := range parcels {
		if p.pipe != toLog && p.pipe.breaker.tripped() {
			failures[i] = errOpen
			continue
		}
		sending.Go(func() {
			_, failures[i] = bounded(t.life, t, t.options.Budget, func(ctx context.Context) ([]*redis.Cmd, error) { return t.run(ctx, p.commands) })
			p.pipe.breaker.report(!unanswered(failures[i]))
		})
	}
	sending.Wait()
	for i, p := range parcels {
		if failures[i] == nil {
			continue
		}
		if p.pipe == toLog {
			err = failures[i]
		}
		for _, place := range p.places {
			n := notices[place]
			if n.Kind, n.Key = fleet.Clear, (fleet.Key{Loader: t.groupOf(n.Key)}); !slices.Contains(unerased, n) {
				unerased = append(unerased, n)
			}
		}
	}
	return unerased, err
}
