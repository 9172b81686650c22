package remote

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// idleAfter is how long a node's pipe is kept without use. Nodes come and go, and nobody says so.
const idleAfter = time.Minute

// nodes has a pipe, with its own workers and breaker, for each primary. So one that does not answer holds up no other's keys.
type nodes struct {
	mu     sync.Mutex
	pipes  map[*redis.Client]*pipe // nil stands for the only server, or one that is unknown
	sealed bool
}

// ended makes a Cluster client answer from what it knows, without asking a server.
var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// pipeFor returns the pipe to a key's primary.
func (t *Tier) pipeFor(key string) *pipe {
	var node *redis.Client
	if cluster, ok := t.client.(*redis.ClusterClient); ok {
		node, _ = cluster.MasterForKey(ended, key)
	}
	n := &t.nodes
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.pipes[node]
	if p == nil {
		p = newPipe(t, n.sealed)
		n.pipes[node] = p
	}
	p.used = true
	return p
}

// retire seals the pipes that have not been used since its last call, or else all, for good.
func (n *nodes) retire(all bool) {
	var sealing sync.WaitGroup
	defer sealing.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sealed = n.sealed || all
	for node, p := range n.pipes {
		if all || !p.used {
			delete(n.pipes, node)
			sealing.Go(p.seal)
		}
		p.used = false
	}
}

// anyTripped reports whether some node is being skipped.
func (n *nodes) anyTripped() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.pipes {
		if p.breaker.tripped() {
			return true
		}
	}
	return false
}

// hashTag returns the part of a key that decides its Cluster slot.
func hashTag(key string) string {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
		return tag
	}
	return key
}

// clusterSlotOf is the CRC-16 (XMODEM) of a key's tag, modulo the number of slots.
func clusterSlotOf(key string) (crc uint16) {
	for _, b := range []byte(hashTag(key)) {
		x := crc>>8 ^ uint16(b)
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return crc % 16384
}
