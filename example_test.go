package seawall_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/types"
)

func Example() {
	clock := expire.NewManual(time.Now())
	c, err := seawall.Open(seawall.Options{MaxMemory: 256 << 20, Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	_ = c.Set("code:42", "918273", 10*time.Minute)
	fmt.Println(c.Get("code:42"))

	clock.Advance(10 * time.Minute)
	_, err = c.Get("code:42")
	fmt.Println(errors.Is(err, seawall.ErrNotFound))
	// Output:
	// 918273 <nil>
	// true
}

func ExampleNewMap() {
	type Session struct {
		User  string
		Views int
	}
	c, _ := seawall.Open(seawall.Options{})
	defer c.Close()
	sessions, _ := seawall.NewMap(c, seawall.MapConfig[string, Session]{Name: "session"})

	_ = sessions.Set("f3a9", Session{User: "ann"}, time.Hour)
	_, _ = sessions.Compute("f3a9", seawall.KeepTTL, func(s Session, found bool) (Session, types.Action) {
		if !found {
			return s, types.Keep
		}
		s.Views++
		return s, types.Store
	})
	fmt.Println(sessions.Get("f3a9"))
	// Output: {ann 1} <nil>
}
