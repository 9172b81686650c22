package types_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/types"
)

// A work queue: each job goes to one worker, and is reclaimed if that worker does not acknowledge it in time.
func ExampleCommands_XReadGroup() {
	clock := expire.NewManual(time.Now())
	cache, err := seawall.Open(seawall.Options{Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	if err := cache.XGroupCreateMkStream("jobs", "mailers", types.XGroupStart{}); err != nil {
		log.Fatal(err)
	}
	if _, err := cache.XAdd("jobs", "send", "receipt"); err != nil {
		log.Fatal(err)
	}

	// One worker takes the job, and crashes.
	worker := types.XReadGroupArgs{Group: "mailers", Consumer: "worker-1", Count: 1}
	taken, err := cache.XReadGroupBlock(context.Background(), worker, types.XFrom{Key: "jobs", New: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("worker-1 took the", taken[0].Entries[0].Get("send"))
	clock.Advance(time.Minute)

	// Another looks for jobs that have been left for too long.
	stale, err := cache.XAutoClaim("jobs", types.XAutoClaimArgs{Group: "mailers", Consumer: "worker-2", MinIdle: 30 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	for _, job := range stale.Entries {
		fmt.Println("worker-2 sent the", job.Get("send"))
		if _, err := cache.XAck("jobs", "mailers", job.ID); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// worker-1 took the receipt
	// worker-2 sent the receipt
}
