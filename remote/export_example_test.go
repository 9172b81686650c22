package remote_test

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/resp"
)

func ExampleExport() {
	// A second cache stands in for Redis.
	standIn, _ := seawall.Open(seawall.Options{})
	defer standIn.Close()
	server, _ := resp.New(standIn, resp.Options{})
	defer server.Close()
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go func() { _ = server.Serve(listener) }()
	client := redis.NewClient(&redis.Options{Addr: listener.Addr().String()})
	defer client.Close()

	cache, _ := seawall.Open(seawall.Options{})
	defer cache.Close()
	_ = cache.Set("cart:1", "pears", time.Hour)
	_ = cache.Set("visits", "7", 0)

	ctx := context.Background()
	result, err := remote.Export(ctx, cache, client, remote.TransferOptions{Match: "cart:*"})
	fmt.Println(result.Copied, err)
	result, err = remote.Import(ctx, cache, client, remote.TransferOptions{})
	fmt.Println(result.Existing, err)
	// Output:
	// 1 <nil>
	// [cart:1] <nil>
}
