package remote

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// A survey is the primaries at one time. Writes are all kept only if they stay the same. A scan gives every key only
// if their slots do too: a cursor means nothing to another process, and a key can move to a node that has been scanned.
type survey struct {
	nodes []*redis.Client   // none if the client is of a type that hides them
	slots map[string]string // by the ID of the process, as CLUSTER NODES lists them
}

// watch runs a transfer between two surveys. If they differ, the error is ErrIncomplete with the harm that may be done.
func (t *transfer) watch(ctx context.Context, slots bool, harm string, run func(primaries []*redis.Client) error) error {
	before, err := surveyPrimaries(ctx, t.client, slots)
	if err == nil {
		err = run(before.nodes)
	}
	if err != nil {
		return err
	}
	after, err := surveyPrimaries(ctx, t.client, slots)
	if err == nil && !before.steadyUntil(after) {
		return fmt.Errorf("%w: %s; run it again", ErrIncomplete, harm)
	}
	return err
}

func surveyPrimaries(ctx context.Context, client redis.UniversalClient, slots bool) (s survey, err error) {
	var mu sync.Mutex
	s.slots = map[string]string{}
	cluster, sharded := client.(*redis.ClusterClient)
	visit := func(ctx context.Context, node *redis.Client) error {
		info, err := node.Info(ctx, "server").Result()
		var nodes string
		if err == nil && slots && sharded && strings.Contains(info, "_mode:cluster") { // Sentinel has a ClusterClient too
			nodes, err = node.ClusterNodes(ctx).Result()
		}
		mu.Lock()
		defer mu.Unlock()
		s.nodes, s.slots[infoField(info, "run_id")] = append(s.nodes, node), ownSlots(nodes)
		return err
	}
	if sharded {
		err = cluster.ForEachMaster(ctx, visit)
	} else if node, ok := client.(*redis.Client); ok {
		err = visit(ctx, node)
	}
	if err != nil {
		return s, fmt.Errorf("seawall: finding the primaries: %w", err)
	}
	return s, nil
}

func ownSlots(nodes string) string {
	const firstSlot = 8
	for line := range strings.Lines(nodes) {
		if words := strings.Fields(line); len(words) > firstSlot && strings.Contains(words[2], "myself") {
			return strings.Join(words[firstSlot:], " ")
		}
	}
	return ""
}

func (s survey) steadyUntil(later survey) bool {
	for _, slots := range s.slots {
		if strings.Contains(slots, "[") { // a slot that is on its way in or out
			return false
		}
	}
	return maps.Equal(s.slots, later.slots)
}
