package keyspace

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/store"
)

// Bulk keeps the small entries of a snapshot until all are read. Each table is then built once, at the size that it
// needs and within the processor's cache, and no count from a file has to be trusted. It is safe for concurrent use.
type Bulk struct {
	mu   sync.Mutex
	runs map[*store.Shard][][]hashed
}

type hashed struct {
	hash  uint64
	entry *store.Header
}

// add groups entries by shard. It does not keep the slice.
func (b *Bulk) add(space *store.Space, entries []hashed) {
	ends := make([]int, space.Shards()+1) // at first the starts
	for _, e := range entries {
		ends[space.Index(e.hash)+1]++
	}
	for i := range space.Shards() {
		ends[i+1] += ends[i]
	}
	grouped := make([]hashed, len(entries))
	for _, e := range entries {
		at := &ends[space.Index(e.hash)]
		grouped[*at] = e
		*at++
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.runs == nil {
		b.runs = map[*store.Shard][][]hashed{}
	}
	start := 0
	for i, end := range ends {
		if end > start {
			sh := space.Shard(uint64(i))
			b.runs[sh], start = append(b.runs[sh], grouped[start:end]), end
		}
	}
}

// Store stores the entries, once every Replay is done.
func (b *Bulk) Store() error {
	var builders errgroup.Group
	builders.SetLimit(runtime.GOMAXPROCS(0))
	for sh, runs := range b.runs {
		builders.Go(func() error { return build(sh, runs) })
	}
	return builders.Wait()
}

func build(sh *store.Shard, runs [][]hashed) error {
	const ahead = 8
	if err := sh.Lock(); err != nil {
		return err
	}
	defer sh.Unlock()
	n := 0
	for _, run := range runs {
		n += len(run)
	}
	sh.Presize(n)
	for _, run := range runs {
		for i, e := range run {
			if i+ahead < len(run) {
				prefetch.Write(unsafe.Pointer(run[i+ahead].entry))
				sh.Prefetch(run[i+ahead].hash)
			}
			exchange(sh, e.hash, find(sh, e.hash, keyOf(e.entry)), e.entry)
		}
	}
	return nil
}
