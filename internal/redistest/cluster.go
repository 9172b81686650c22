package redistest

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

const (
	shards = 3
	slots  = 16384

	nodeTimeout = "1000" // in milliseconds, while the cluster forms or fails over
)

// cluster has two nodes in each shard: nodes[i] and nodes[i+shards].
type cluster struct {
	deployment
	held map[*node]bool // primaries
}

// Cluster starts three primaries, each with a replica.
func (e Engine) Cluster(t testing.TB) Topology {
	nodes := e.newNodes(t, 2*shards)
	c := &cluster{deployment{t, nodes, redis.UniversalOptions{Addrs: addresses(nodes)}}, map[*node]bool{}}
	for _, n := range nodes {
		n.configureData("cluster-enabled yes", "cluster-port "+strconv.Itoa(n.port+1), "cluster-announce-ip "+loopback,
			"cluster-node-timeout "+nodeTimeout, "cluster-replica-validity-factor 0", "cluster-allow-replica-migration no")
	}
	startAll(nodes...)
	for i, n := range nodes {
		n.do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		if i < shards {
			n.do("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/shards), strconv.Itoa((i+1)*slots/shards-1))
		}
	}
	// Every round introduces every pair again, since a handshake can time out on a busy machine.
	await("the other nodes", nodes, func(*node) bool { return c.introduce() })
	for _, n := range nodes[shards:] {
		n.do("CLUSTER", "REPLICATE", c.partner(n).id())
	}
	for _, n := range nodes[:shards] {
		awaitReplicas(n, []*node{c.partner(n)})
	}
	await("news of the replicas", nodes, func(n *node) bool {
		return strings.Count(n.do("CLUSTER", "NODES").Text, "slave") == shards
	})
	c.settle()
	return c
}

// introduce has each node meet those it has not heard of, and reports whether all know each other.
func (c *cluster) introduce() (done bool) {
	done = true
	for _, n := range c.nodes {
		known := n.do("CLUSTER", "NODES").Text
		done = done && !strings.Contains(known, "handshake")
		for _, other := range c.nodes {
			if other != n && !strings.Contains(known, other.addr) {
				n.do("CLUSTER", "MEET", loopback, strconv.Itoa(other.port), strconv.Itoa(other.port+1))
				done = false
			}
		}
	}
	return done
}

// settle waits until the cluster is healthy, and makes it stay so.
func (c *cluster) settle() {
	await("a healthy cluster", living(c.nodes), func(n *node) bool {
		return strings.Contains(n.do("CLUSTER", "INFO").Text, "cluster_state:ok")
	})
	c.setNodeTimeout(calm)
}

func (c *cluster) setNodeTimeout(milliseconds string) {
	for _, n := range living(c.nodes) {
		n.do("CONFIG", "SET", "cluster-node-timeout", milliseconds)
	}
}

func (n *node) id() string { return n.do("CLUSTER", "MYID").Text }

func (c *cluster) partner(n *node) *node {
	return c.nodes[(slices.Index(c.nodes, n)+shards)%len(c.nodes)]
}

func (c *cluster) slot(key string) Value { return living(c.nodes)[0].do("CLUSTER", "KEYSLOT", key) }

// owner waits until every node names the same living primary for a slot.
func (c *cluster) owner(slot Value) (owner *node) {
	named := func(n *node) *node {
		for _, span := range n.do("CLUSTER", "SLOTS").Elems { // first, last, the primary's host and port
			if span.Elems[0].Int() <= slot.Int() && slot.Int() <= span.Elems[1].Int() {
				return c.onPort(span.Elems[2].Elems[1])
			}
		}
		return nil
	}
	nodes := living(c.nodes)
	await("agreement on slot "+slot.Text, nodes[:1], func(n *node) bool {
		owner = named(n)
		return slices.Contains(nodes, owner) && !slices.ContainsFunc(nodes, func(n *node) bool { return named(n) != owner })
	})
	return owner
}

func (c *cluster) Primary(key string) string { return c.owner(c.slot(key)).addr }

func (c *cluster) HoldReplication(key string) {
	primary := c.owner(c.slot(key))
	holdReplicas(primary, c.replicaOf(primary))
	c.held[primary] = true
}

func (c *cluster) replicaOf(primary *node) []*node {
	replica := living([]*node{c.partner(primary)})
	if len(replica) == 0 {
		c.t.Fatalf("%s has no replica left", primary.addr)
	}
	return replica
}

func (c *cluster) KillPrimary(key string) {
	slot := c.slot(key)
	primary := c.owner(slot)
	if !c.held[primary] {
		awaitReplicas(primary, c.replicaOf(primary))
	}
	primary.kill()
	c.setNodeTimeout(nodeTimeout)
	c.owner(slot)
	c.settle()
}

func (c *cluster) MoveSlots(keys ...string) {
	moved := map[string]bool{}
	for _, key := range keys {
		if slot := c.slot(key); !moved[slot.Text] {
			moved[slot.Text] = true
			c.move(slot)
		}
	}
}

// move hands a slot to the next primary, in the steps that redis-cli takes.
func (c *cluster) move(slot Value) {
	from := c.owner(slot)
	primaries := filter(living(c.nodes), (*node).isPrimary)
	to := primaries[(slices.Index(primaries, from)+1)%len(primaries)]
	to.do("CLUSTER", "SETSLOT", slot.Text, "IMPORTING", from.id())
	from.do("CLUSTER", "SETSLOT", slot.Text, "MIGRATING", to.id())
	for {
		keys := from.do("CLUSTER", "GETKEYSINSLOT", slot.Text, "10")
		if len(keys.Elems) == 0 {
			break
		}
		migrate := []string{"MIGRATE", loopback, strconv.Itoa(to.port), "", "0", strconv.Itoa(int(patience.Milliseconds())), "KEYS"}
		from.do(append(migrate, keys.Strings()...)...)
	}
	// The new owner must have the greatest epoch, which it can only take once it has heard of the others'.
	await("the latest epoch", []*node{to}, func(*node) bool {
		return !slices.ContainsFunc(primaries, func(n *node) bool { return n.epoch() > to.epoch() })
	})
	to.do("CLUSTER", "SETSLOT", slot.Text, "NODE", to.id())
	for _, n := range primaries {
		if n != to {
			n.do("CLUSTER", "SETSLOT", slot.Text, "NODE", to.id())
		}
	}
}

func (n *node) epoch() int64 {
	_, rest, _ := strings.Cut(n.do("CLUSTER", "INFO").Text, "cluster_current_epoch:")
	epoch, _, _ := strings.Cut(rest, "\r")
	return Value{Text: epoch}.Int()
}
