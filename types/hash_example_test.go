package types_test

import (
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
)

// A verification code lives in the user's record, and expires on its own.
func ExampleCommands_HExpire() {
	clock := expire.NewManual(time.Now())
	c, _ := seawall.Open(seawall.Options{Clock: clock})
	defer c.Close()

	// In one transaction, so that the code is never there without its TTL.
	_ = c.Update([]string{"user:1"}, func(tx *seawall.Tx) error {
		if _, err := tx.HSetMap("user:1", map[string]string{"name": "Ann", "code": "918273"}); err != nil {
			return err
		}
		_, err := tx.HExpire("user:1", 10*time.Minute, "code")
		return err
	})
	fmt.Println(c.HGetAll("user:1"))

	clock.Advance(10 * time.Minute)
	fmt.Println(c.HGetAll("user:1"))
	// Output:
	// map[code:918273 name:Ann] <nil>
	// map[name:Ann] <nil>
}
