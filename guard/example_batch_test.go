package guard_test

import (
	"context"
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func ExampleLoader_GetMany() {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		panic(err)
	}
	defer c.Close()
	names, err := guard.New(c, guard.Config[int, string]{
		Name: "name",
		TTL:  time.Minute,
		LoadMany: func(_ context.Context, ids []int) (map[int]string, error) {
			fmt.Println("query", ids)
			return map[int]string{1: "one", 2: "two"}, nil
		},
		Tags: func(_ int, name string) []string { return []string{"initial:" + name[:1]} },
	})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	fmt.Println(names.GetMany(ctx, []int{1, 2, 3}))
	if err := guard.InvalidateTags(ctx, c, "initial:t"); err != nil {
		panic(err)
	}
	fmt.Println(names.GetMany(ctx, []int{1, 2}))
	// Output:
	// query [1 2 3]
	// map[1:one 2:two] <nil>
	// query [2]
	// map[1:one 2:two] <nil>
}
