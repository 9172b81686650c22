package evict_test

import (
	"fmt"

	"github.com/seawall/seawall/evict"
)

func ExampleParse() {
	policy, err := evict.Parse("allkeys-lru")
	fmt.Println(policy == evict.AllKeysLRU, err)
	// Output: true <nil>
}

func ExamplePolicy_Covers() {
	const hasTTL = false
	fmt.Println(evict.Volatile.Covers(hasTTL), evict.AllKeys.Covers(hasTTL))
	// Output: false true
}
