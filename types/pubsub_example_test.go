package types_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/types"
)

func ExampleFeeds_PSubscribe() {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	rooms, err := c.PSubscribe("room:*")
	if err != nil {
		log.Fatal(err)
	}
	defer rooms.Close()
	if _, err := c.Publish("room:7", "hello"); err != nil {
		log.Fatal(err)
	}
	m, err := rooms.Receive(context.Background())
	fmt.Println(m.Channel, m.Payload, err)
	// Output: room:7 hello <nil>
}

func ExampleFeeds_Events() {
	clock := expire.NewManual(time.Now())
	c, err := seawall.Open(seawall.Options{Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	unpaid, err := c.Events(types.EventOptions{Types: []types.EventType{types.EventExpired}, Prefix: "order:"})
	if err != nil {
		log.Fatal(err)
	}
	defer unpaid.Close()
	if err := c.Set("order:42", "unpaid", 15*time.Minute); err != nil {
		log.Fatal(err)
	}
	clock.Advance(15 * time.Minute)
	e, err := unpaid.Receive(context.Background())
	fmt.Println(e.Key, e.Type, err)
	// Output: order:42 expired <nil>
}

func ExampleLocks() {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	ctx := context.Background()
	lease, err := c.Lock(ctx, "report", time.Minute)
	if err != nil {
		log.Fatal(err)
	}
	_, err = c.TryLock(ctx, "report", time.Minute)
	fmt.Println("taken:", errors.Is(err, seawall.ErrLocked))
	fmt.Println("released:", lease.Unlock(ctx) == nil)
	// Output:
	// taken: true
	// released: true
}
