package redistest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

const service = "seawall"

type sentinel struct {
	deployment
	data, watchers []*node
	held           bool
}

// Sentinel starts a primary, two replicas and three Sentinels.
func (e Engine) Sentinel(t testing.TB) Topology {
	nodes := e.newNodes(t, 6)
	s := &sentinel{data: nodes[:3], watchers: nodes[3:]}
	s.deployment = deployment{t, nodes, redis.UniversalOptions{Addrs: addresses(s.watchers), MasterName: service}}
	primary, replicas := s.data[0], s.data[1:]
	primary.configureData()
	startAll(primary)
	for _, n := range replicas {
		n.configureData(fmt.Sprintf("replicaof %s %d", loopback, primary.port))
	}
	startAll(replicas...)
	awaitReplicas(primary, replicas)
	for _, n := range s.watchers {
		s.configureWatcher(n)
	}
	startAll(s.watchers...)
	await("news of the replicas", s.watchers, func(n *node) bool {
		return strings.Count(n.do("SENTINEL", "REPLICAS", service).String(), `"master-link-status" $"ok"`) == len(replicas)
	})
	return s
}

// configureWatcher tells a Sentinel of everyone else, whom it would take seconds to discover.
func (s *sentinel) configureWatcher(n *node) {
	n.flags = []string{"--sentinel"}
	lines := []string{
		fmt.Sprintf("sentinel myid %040d", n.port),
		fmt.Sprintf("sentinel monitor %s %s %d 2", service, loopback, s.data[0].port),
		fmt.Sprintf("sentinel down-after-milliseconds %s %s", service, calm),
		fmt.Sprintf("sentinel failover-timeout %s 2000", service), // a split vote is repeated after twice this
	}
	for _, replica := range s.data[1:] {
		lines = append(lines, fmt.Sprintf("sentinel known-replica %s %s %d", service, loopback, replica.port))
	}
	for _, peer := range s.watchers {
		if peer != n {
			lines = append(lines, fmt.Sprintf("sentinel known-sentinel %s %s %d %040[3]d", service, loopback, peer.port))
		}
	}
	n.configure(lines...)
}

// primary waits until every Sentinel names the same living primary.
func (s *sentinel) primary() (primary *node) {
	named := func(watcher *node) *node {
		return s.onPort(watcher.do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", service).Elems[1])
	}
	await("agreement on a primary", s.watchers[:1], func(n *node) bool {
		primary = named(n)
		return primary.admin != nil && primary.isPrimary() && named(s.watchers[1]) == primary && named(s.watchers[2]) == primary
	})
	return primary
}

func (s *sentinel) replicasOf(primary *node) []*node {
	return filter(living(s.data), func(n *node) bool { return n != primary })
}

func (s *sentinel) Primary(string) string { return s.primary().addr }

func (s *sentinel) HoldReplication(string) {
	primary := s.primary()
	holdReplicas(primary, s.replicasOf(primary))
	s.held = true
}

func (s *sentinel) KillPrimary(string) {
	primary := s.primary()
	replicas := s.replicasOf(primary)
	if !s.held {
		awaitReplicas(primary, replicas)
	}
	primary.kill()
	if s.held {
		// Sentinel promotes no replica that has been disconnected for long, and following anew resets that time.
		for _, n := range replicas {
			n.pipeline([]string{"MULTI"}, []string{"CONFIG", "SET", "masterauth", ""}, []string{"REPLICAOF", "NO", "ONE"},
				[]string{"REPLICAOF", loopback, strconv.Itoa(primary.port)}, []string{"EXEC"})
		}
		s.held = false
	}
	s.setDownAfter("500")
	s.primary()
	s.setDownAfter(calm)
}

func (s *sentinel) setDownAfter(milliseconds string) {
	for _, n := range s.watchers {
		n.do("SENTINEL", "SET", service, "down-after-milliseconds", milliseconds)
	}
}
