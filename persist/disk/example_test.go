package disk_test

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"

	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

// A tally is the smallest State: each payload is a number to add.
type tally struct {
	mu  sync.Mutex
	sum int
}

func (*tally) Load(read func() error) error { return read() }

func (t *tally) Apply(payload []byte) error {
	n, err := strconv.Atoi(string(payload))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sum += n
	return err
}

func (t *tally) Snapshot(cut func() error, emit func([]byte) error) error {
	t.mu.Lock()
	sum, err := t.sum, cut()
	t.mu.Unlock()
	if err != nil {
		return err
	}
	return emit([]byte(strconv.Itoa(sum)))
}

// add logs a change under the lock that orders it, and waits for the disk outside it.
func (t *tally) add(dir *disk.Dir, n int) error {
	t.mu.Lock()
	ticket, err := dir.Append([]byte(strconv.Itoa(n)))
	if err == nil {
		t.sum += n
	}
	t.mu.Unlock()
	if err != nil {
		return err
	}
	return dir.Wait(ticket)
}

func Example() {
	path, err := os.MkdirTemp("", "tally")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(path)

	for range 3 {
		var t tally
		dir, err := disk.Open(disk.Config{Path: path, Options: persist.Options{Sync: persist.SyncAlways}}, &t)
		if err != nil {
			log.Fatal(err)
		}
		dir.Start()
		fmt.Println("recovered", t.sum)
		if err := t.add(dir, 21); err != nil {
			log.Fatal(err)
		}
		if err := dir.Close(); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// recovered 0
	// recovered 21
	// recovered 42
}
