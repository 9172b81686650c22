package remote_test

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/resp"
)

func ExampleNew() {
	// An embedded server stands in for Redis.
	standIn, _ := seawall.Open(seawall.Options{})
	defer standIn.Close()
	server, _ := resp.New(standIn, resp.Options{})
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go func() { _ = server.Serve(listener) }()

	userName := func(_ context.Context, id int64) (string, error) {
		fmt.Println("the database is asked for user", id)
		return "Ada", nil
	}

	// Each turn of the loop is what one process of the service does.
	for _, instance := range []string{"first", "second"} {
		client := redis.NewClient(&redis.Options{Addr: listener.Addr().String()})
		defer client.Close()
		tier, _ := remote.New(client, remote.Options{Budget: 10 * time.Second})
		defer tier.Close()

		cache, _ := seawall.Open(seawall.Options{})
		defer cache.Close()
		names, _ := guard.New(cache, guard.Config[int64, string]{Name: "name", Load: userName, TTL: time.Hour, Shared: tier})

		for range 2 {
			name, _ := names.Lookup(context.Background(), 7)
			fmt.Printf("%s instance: %s, from the %s\n", instance, name.Value, name.Origin)
		}
	}
	// Output:
	// the database is asked for user 7
	// first instance: Ada, from the source
	// first instance: Ada, from the cache
	// second instance: Ada, from the tier
	// second instance: Ada, from the cache
}
