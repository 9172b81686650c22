package guard_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
)

func Example() {
	ctx := context.Background()
	names := map[int64]string{42: "Ann"} // stands for a database

	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		panic(err)
	}
	defer c.Close()
	users, err := guard.New(c, guard.Config[int64, string]{
		Name: "user",
		TTL:  5 * time.Minute,
		Load: func(_ context.Context, id int64) (string, error) {
			fmt.Println("query", id)
			if name, ok := names[id]; ok {
				return name, nil
			}
			return "", guard.ErrNotFound
		},
	})
	if err != nil {
		panic(err)
	}

	fmt.Println(users.Get(ctx, 42))
	fmt.Println(users.Get(ctx, 42))
	err = users.Write(ctx, 42, func(context.Context) error {
		names[42] = "Bo"
		return nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(users.Get(ctx, 42))
	// Output:
	// query 42
	// Ann <nil>
	// Ann <nil>
	// query 42
	// Bo <nil>
}

func ExampleLoader_Lookup() {
	ctx, clock := context.Background(), expire.NewManual(time.Now())
	c, err := seawall.Open(seawall.Options{Clock: clock})
	if err != nil {
		panic(err)
	}
	defer c.Close()

	var outage error
	prices, err := guard.New(c, guard.Config[string, int]{
		Name:   "price",
		TTL:    time.Minute,
		Backup: time.Hour,
		Load:   func(context.Context, string) (int, error) { return 250, outage },
	})
	if err != nil {
		panic(err)
	}

	fmt.Println(prices.Lookup(ctx, "tea"))
	outage = errors.New("connection refused")
	clock.Advance(10 * time.Minute)
	fmt.Println(prices.Lookup(ctx, "tea"))
	// Output:
	// {250 source 0s} <nil>
	// {250 backup 10m0s} <nil>
}
