package redistest

import (
	"os"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Topology is a deployment that runs until the test ends. Call its methods from the test's own goroutine; traffic
// may go on in others. Only a Cluster looks at the keys they are given.
type Topology interface {
	// Addrs returns the address of every server, as [NewProxy] wants them.
	Addrs() []string
	// NewClient returns a client, closed when the test ends, with go-redis's default options after the edits.
	NewClient(edits ...func(*redis.UniversalOptions)) redis.UniversalClient
	// Primary returns the address of the server that takes writes to the key.
	Primary(key string) string
	// HoldReplication makes the next KillPrimary of the key lose every write from now on, and no earlier one.
	HoldReplication(key string)
	// KillPrimary kills the key's primary and waits until the servers agree on its successor. A killed server stays
	// down, so it works twice with Sentinel and once for each shard of a Cluster. A single node is restarted.
	KillPrimary(key string)
	// MoveSlots migrates the slot of each key to another primary. It does nothing outside a Cluster.
	MoveSlots(keys ...string)
}

// Topologies runs a subtest on each topology.
func (e Engine) Topologies(t *testing.T, test func(t *testing.T, servers Topology)) {
	t.Run("Single", func(t *testing.T) { test(t, e.Single(t)) })
	t.Run("Sentinel", func(t *testing.T) { test(t, e.Sentinel(t)) })
	t.Run("Cluster", func(t *testing.T) { test(t, e.Cluster(t)) })
}

// calm is how many milliseconds a server may be silent outside KillPrimary, so that a busy machine causes no failover.
const calm = "60000"

// deployment is what the topologies have in common.
type deployment struct {
	t       testing.TB
	nodes   []*node
	options redis.UniversalOptions
}

func (d *deployment) Addrs() []string { return addresses(d.nodes) }

func (d *deployment) NewClient(edits ...func(*redis.UniversalOptions)) redis.UniversalClient {
	options := d.options
	options.Addrs = slices.Clone(options.Addrs)
	for _, edit := range edits {
		edit(&options)
	}
	client := redis.NewUniversalClient(&options)
	d.t.Cleanup(func() { client.Close() })
	return client
}

func (d *deployment) MoveSlots(...string) {}

// onPort returns the node that a server has named by its port.
func (d *deployment) onPort(port Value) *node {
	i := slices.IndexFunc(d.nodes, func(n *node) bool { return int64(n.port) == port.Int() })
	require.GreaterOrEqual(d.t, i, 0, "no server has port %v", port)
	return d.nodes[i]
}

func addresses(nodes []*node) []string {
	addrs := make([]string, len(nodes))
	for i, n := range nodes {
		addrs[i] = n.addr
	}
	return addrs
}

func filter(nodes []*node, keep func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func living(nodes []*node) []*node {
	return filter(nodes, func(n *node) bool { return n.admin != nil })
}

func (n *node) isPrimary() bool { return n.do("ROLE").Elems[0].Text == "master" }

// awaitReplicas waits until the replicas have everything that the primary has now.
func awaitReplicas(primary *node, replicas []*node) {
	offset := primary.do("ROLE").Elems[1].Int()
	await("replication", replicas, func(n *node) bool {
		role := n.do("ROLE").Elems // "slave", host, port, state, offset
		return len(role) == 5 && role[2].Int() == int64(primary.port) && role[3].Text == "connected" &&
			role[4].Int() >= offset
	})
}

// holdReplicas disconnects the replicas, and keeps them out by a password that the primary rejects.
func holdReplicas(primary *node, replicas []*node) {
	awaitReplicas(primary, replicas)
	for _, n := range replicas {
		n.do("CONFIG", "SET", "masterauth", "held")
		n.do("CLIENT", "KILL", "TYPE", "master")
	}
}

// Single is one node without persistence.
type Single struct {
	deployment
	addr string
}

// Single starts one node.
func (e Engine) Single(t testing.TB) *Single {
	nodes := e.newNodes(t, 1)
	nodes[0].configureData()
	startAll(nodes...)
	return &Single{deployment{t, nodes, redis.UniversalOptions{Addrs: addresses(nodes)}}, nodes[0].addr}
}

// Primary returns the node's address.
func (s *Single) Primary(string) string { return s.addr }

// HoldReplication takes a snapshot for the next restart to load.
func (s *Single) HoldReplication(string) { s.nodes[0].do("SAVE") }

// KillPrimary is [Single.Kill] and then [Single.Restart].
func (s *Single) KillPrimary(string) {
	s.Kill()
	s.Restart()
}

// Kill ends the node abruptly.
func (s *Single) Kill() { s.nodes[0].kill() }

// Restart starts a killed node on the same port. It is empty, but for [Single.HoldReplication].
func (s *Single) Restart() {
	startAll(s.nodes...)
	require.NoError(s.t, os.RemoveAll(s.nodes[0].path("dump.rdb")))
}
