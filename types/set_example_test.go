package types_test

import (
	"fmt"
	"slices"

	"github.com/seawall/seawall"
)

// Mutual friends, and people whom Ann may know.
func ExampleCommands_SInter() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_, _ = c.SAdd("friends:ann", "cy", "di", "ed")
	_, _ = c.SAdd("friends:bo", "di", "ed", "flo")

	mutual, _ := c.SInter("friends:ann", "friends:bo")
	slices.Sort(mutual)
	suggested, _ := c.SDiff("friends:bo", "friends:ann")
	fmt.Println(mutual, suggested)
	// Output: [di ed] [flo]
}
