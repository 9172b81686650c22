package types_test

import (
	"fmt"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// Daily check-ins: a bit for each day of the month.
func ExampleCommands_SetBit() {
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()

	for _, day := range []int64{3, 4, 5, 9, 10} {
		_, _ = c.SetBit("checkins:ann:2027-01", day-1, true)
	}
	days, _ := c.BitCount("checkins:ann:2027-01")
	first, _ := c.BitPos("checkins:ann:2027-01", true, 0)
	week, _ := c.BitFieldRO("checkins:ann:2027-01", types.BitFieldOp{Bits: 7})
	fmt.Printf("%d days, from day %d; the first week: %07b\n", days, first+1, week[0])
	// Output: 5 days, from day 3; the first week: 0011100
}
