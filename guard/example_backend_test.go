package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func ExampleBackend_Degrade() {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	db, err := guard.NewBackend(c, guard.BackendConfig{Name: "shop", Concurrency: 20})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	load := func(_ context.Context, id int) (string, error) { return fmt.Sprint("row ", id), nil }
	db.Degrade(true)
	for _, name := range []string{"orders", "reviews"} {
		rows, err := guard.New(c, guard.Config[int, string]{
			Name: name, Load: load, TTL: time.Minute, Backend: db, Essential: name == "orders",
		})
		if err != nil {
			log.Fatal(err)
		}
		_, err = rows.Get(ctx, 1)
		fmt.Println(name, "refused:", errors.Is(err, guard.ErrUnavailable))
	}
	// Output:
	// orders refused: false
	// reviews refused: true
}
