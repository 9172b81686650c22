package remote_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/resp"
)

func ExampleTier_Lock() {
	// An embedded server stands in for Redis.
	embedded, _ := seawall.Open(seawall.Options{})
	defer embedded.Close()
	server, _ := resp.New(embedded, resp.Options{})
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go func() { _ = server.Serve(listener) }()

	client := redis.NewClient(&redis.Options{Addr: listener.Addr().String()})
	defer client.Close()
	tier, _ := remote.New(client, remote.Options{Budget: 10 * time.Second})
	defer tier.Close()

	ctx := context.Background()
	first, _ := tier.Lock(ctx, "report", time.Minute)
	_, err := tier.TryLock(ctx, "report", time.Minute) // as in any other instance
	fmt.Println("locked:", errors.Is(err, seawall.ErrLocked))
	fmt.Println("unlock:", first.Unlock(ctx))

	// What the lock protects keeps the highest fence it has seen, and so can refuse a former owner.
	second, _ := tier.Lock(ctx, "report", time.Minute)
	fmt.Println("newer:", second.Fence() > first.Fence())
	fmt.Println("unlock:", second.Unlock(ctx))
	// Output:
	// locked: true
	// unlock: <nil>
	// newer: true
	// unlock: <nil>
}
