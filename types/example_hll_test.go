package types_test

import (
	"fmt"

	"github.com/seawall/seawall"
)

// Unique visitors, by day and over several, in at most 12 KB a day.
func ExampleCommands_PFAdd() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	_, _ = c.PFAdd("visitors:mon", "ann", "bo", "ann")
	_, _ = c.PFAdd("visitors:tue", "bo", "cy")
	monday, _ := c.PFCount("visitors:mon")
	both, _ := c.PFCount("visitors:mon", "visitors:tue")
	fmt.Println(monday, both)
	// Output: 2 3
}
