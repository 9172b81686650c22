package types_test

import (
	"context"
	"fmt"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// A timeline keeps the latest posts, newest first.
func ExampleCommands_LPush() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	for _, post := range []string{"post:1", "post:2", "post:3", "post:4"} {
		_, _ = c.LPush("timeline:ann", post)
		_ = c.LTrim("timeline:ann", 0, 2)
	}
	fmt.Println(c.LRange("timeline:ann", 0, -1))
	// Output: [post:4 post:3 post:2] <nil>
}

// A worker sleeps until there is a job.
func ExampleBlocking_BLPop() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	go func() { _, _ = c.RPush("jobs", "resize 1.png", "resize 2.png") }()
	for range 2 {
		queue, job, err := c.BLPop(context.Background(), "urgent", "jobs")
		fmt.Println(queue, job, err)
	}
	// Output:
	// jobs resize 1.png <nil>
	// jobs resize 2.png <nil>
}

func ExampleCommands_Sort() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_, _ = c.RPush("cart", "tea", "kettle", "cup")
	_ = c.MSet(map[string]string{"price:tea": "4", "price:kettle": "30", "price:cup": "7.5"})
	fmt.Println(c.Sort("cart", types.SortArgs{By: "price:*", Desc: true, Count: 2}))
	// Output: [kettle cup] <nil>
}
