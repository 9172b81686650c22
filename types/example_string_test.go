package types_test

import (
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

func ExampleCommands_SetArgs() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	for _, worker := range []string{"ann", "bo"} {
		result, err := c.SetArgs("job:7", worker, types.SetArgs{NX: true, Get: true, TTL: time.Minute})
		fmt.Printf("%s claimed: %v, held by: %q, %v\n", worker, result.Stored, result.Old.Value, err)
	}
	// Output:
	// ann claimed: true, held by: "", <nil>
	// bo claimed: false, held by: "ann", <nil>
}

func ExampleCommands_MGet() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_ = c.MSet(map[string]string{"name": "Ann", "title": ""})
	values, _ := c.MGet("name", "title", "phone")
	for _, v := range values {
		fmt.Printf("%q %v\n", v.Value, v.OK)
	}
	// Output:
	// "Ann" true
	// "" true
	// "" false
}

// A rate limit's window starts with its first request: NX keeps later ones from extending it.
func ExampleCommands_Expire() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	for range 2 {
		n, _ := c.Incr("requests:ann")
		started, _ := c.Expire("requests:ann", time.Minute, types.NX)
		fmt.Println(n, started)
	}
	// Output:
	// 1 true
	// 2 false
}

func ExampleCommands_IncrByFloat() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_ = c.Set("total", "0.1", 0)
	fmt.Println(c.IncrByFloat("total", 0.2))
	// Output: 0.3 <nil>
}

func ExampleCommands_ScanAll() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_ = c.MSet(map[string]string{"draft:1": "a", "draft:2": "b", "post:1": "c"})
	for key, err := range c.ScanAll(types.ScanArgs{Match: "draft:*"}) {
		if err != nil {
			fmt.Println(err)
			return
		}
		_, _ = c.Del(key)
	}
	fmt.Println(c.Keys("*"))
	// Output: [post:1] <nil>
}
