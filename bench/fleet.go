package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/remote"
)

// sharedLoaderName is part of the key of every shared value.
const sharedLoaderName = "shared-records"

// A fleet is instances that share values through one node or a Cluster, under a prefix that no other row has.
type fleet struct {
	addrs  []string
	prefix string
	// trips, if set, counts for the clients that are made from then on.
	trips *tripCounter
}

func newFleet(nodes ...redisServer) fleet {
	f := fleet{prefix: rand.Text()[:8] + ":"}
	for _, node := range nodes {
		f.addrs = append(f.addrs, string(node))
	}
	return f
}

func (f fleet) client() redis.UniversalClient {
	options := &redis.UniversalOptions{Addrs: f.addrs}
	if f.trips != nil {
		options.Dialer = f.trips.dial
	}
	return redis.NewUniversalClient(options)
}

// tier has a budget that outlasts the time for which its process is frozen.
func (f fleet) tier() (*remote.Tier, error) {
	return remote.New(f.client(), remote.Options{Prefix: f.prefix, Budget: time.Minute})
}

type batchSource func(ctx context.Context, ids []int64) (map[int64]record, error)

type instance struct {
	*guard.Loader[int64, record]
	tier *remote.Tier
}

// join opens an instance with a cache, a client and a tier of its own. loadMany may be nil.
func (f fleet) join(r room, loadMany batchSource) (in instance, _ error) {
	c, err := openSeawall(r)
	if err != nil {
		return in, err
	}
	if in.tier, err = f.tier(); err != nil {
		return in, err
	}
	in.Loader, err = guard.New(c, guard.Config[int64, record]{
		Name: sharedLoaderName, Load: instantSource, LoadMany: loadMany, TTL: ttl, Shared: in.tier,
	})
	return in, err
}

// share puts the first n ids in Redis, from an instance that then leaves.
func (f fleet) share(n int) error {
	in, err := f.join(roomFor(n), instantBatch)
	if err != nil {
		return err
	}
	_, err = in.GetMany(context.Background(), firstIDs(n))
	return errors.Join(err, in.Close(), in.tier.Close())
}

// A tripCounter counts the requests that name a shared value, and so leaves out the tier's heartbeat. All that a
// connection writes before it next reads is one request.
type tripCounter struct{ atomic.Int64 }

func (t *tripCounter) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &countedConn{Conn: conn, trips: t}, nil
}

type countedConn struct {
	net.Conn
	trips   *tripCounter
	counted atomic.Bool // the request that is being written
}

func (c *countedConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(sharedLoaderName)) && !c.counted.Swap(true) {
		c.trips.Add(1)
	}
	return c.Conn.Write(p)
}

func (c *countedConn) Read(p []byte) (int, error) {
	c.counted.Store(false)
	return c.Conn.Read(p)
}
