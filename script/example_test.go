package script_test

import (
	"fmt"
	"log"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/script"
)

// A rate limiter that allows each user two calls a minute.
func Example() {
	cache, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	allow := script.MustCompile(`
		local calls = redis.call('INCR', KEYS[1])
		if calls == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end
		return calls <= tonumber(ARGV[1])`)

	for range 3 {
		result, err := allow.Run(cache.Commands, []string{"calls:42"}, "2", "60")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Bool())
	}
	// Output:
	// true <nil>
	// true <nil>
	// false <nil>
}
