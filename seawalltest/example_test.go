package seawalltest_test

import (
	"bufio"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/seawall/seawall/seawalltest"
)

// inTest stands in for a test function, which is given its t.
func inTest(test func(t testing.TB)) {
	t := &cleanups{TB: new(testing.T)}
	test(t)
	t.last()
}

func Example() {
	inTest(func(t testing.TB) {
		cache := seawalltest.New(t)
		cache.Freeze()
		_ = cache.Set("session", "open", time.Hour)

		cache.Advance(59 * time.Minute)
		fmt.Println(cache.TTL("session"))
		cache.Advance(time.Minute)
		fmt.Println(cache.Exists("session"))
	})
	// Output:
	// 1m0s <nil>
	// 0 <nil>
}

func ExampleCache_Fail() {
	inTest(func(t testing.TB) {
		cache := seawalltest.New(t)
		conn, _ := cache.Dial(context.Background(), "", "")
		replies := bufio.NewScanner(conn)
		incr := func() string {
			fmt.Fprint(conn, "INCR visits\r\n")
			replies.Scan()
			return replies.Text()
		}

		cache.Fail("LOADING try later", "incr")
		fmt.Println(incr())
		cache.Recover()
		fmt.Println(incr())
	})
	// Output:
	// -LOADING try later
	// :1
}
