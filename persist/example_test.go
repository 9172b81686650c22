package persist_test

import (
	"fmt"
	"log"
	"os"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/persist"
)

func Example() {
	dir, err := os.MkdirTemp("", "visits")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	for range 2 {
		c, err := seawall.Open(seawall.Options{Dir: dir, Persist: persist.Options{Sync: persist.SyncAlways}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(c.Incr("visits"))
		if err := c.Close(); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleParseSync() {
	policy, err := persist.ParseSync("everysec")
	fmt.Println(policy == persist.SyncEverySecond, err)
	// Output: true <nil>
}
