package bloom

import (
	"cmp"
	"context"
	"fmt"
	"iter"
)

// maxCounted is how many hashes a shard sets aside in order to learn its size: 8 MiB for the whole filter.
const maxCounted = 1 << 20 / numShards

// Rebuild replaces the filter's contents with the keys that the scan yields, so that deleted keys stop passing.
// The filter stays in use meanwhile.
//
// Keys given to Add since the previous successful rebuild began are kept too, because the scan may not see them yet.
// So an added key is forgotten only when two rebuilds have begun after it and the second has not yielded it.
//
// If the scan yields an error or panics, or ctx ends, the filter is unchanged. Concurrent calls run one at a time.
func (f *Filter[K]) Rebuild(ctx context.Context, scan iter.Seq2[K, error]) error {
	if scan == nil {
		return fmt.Errorf("%w: the scan is nil", ErrInvalid)
	}
	select {
	case f.rebuilding <- struct{}{}:
		defer func() { <-f.rebuilding }()
	case <-ctx.Done():
		return ctx.Err()
	}

	var builders [numShards]builder
	f.update(func(i int, s *shard) {
		builders[i] = builder{rate: f.rate, expected: max(f.capacity, withHeadroom(s.scanned.keys))}
		s.added[2] = newChain(s.scanned.keys/8, f.rate)
	})
	defer f.update(func(_ int, s *shard) { s.added[2] = nil })

	if err := f.collect(ctx, scan, &builders); err != nil {
		return err
	}
	f.update(func(i int, s *shard) {
		s.scanned = builders[i].chain
		s.added = [3]*chain{cmp.Or(s.added[1], s.added[0]), s.added[2]}
	})
	return nil
}

func (f *Filter[K]) collect(ctx context.Context, scan iter.Seq2[K, error], builders *[numShards]builder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for key, err := range scan {
		if err != nil {
			return fmt.Errorf("bloom: scanning keys: %w", err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		i, hash := f.locate(key)
		builders[i].add(hash)
	}
	for i := range builders {
		if b := &builders[i]; b.chain == nil {
			b.start(len(b.counted))
		}
	}
	// A cancelled scan may have stopped early without saying so.
	return ctx.Err()
}

func (f *Filter[K]) update(change func(int, *shard)) {
	for i := range f.shards {
		s := &f.shards[i]
		s.mu.Lock()
		change(i, s)
		s.mu.Unlock()
	}
}

// A builder makes one shard's chain from a scan of unknown length. It counts a short scan before it chooses a size,
// and sizes a long one from what is expected.
type builder struct {
	rate     float64
	expected int
	counted  []uint64
	chain    *chain
}

func (b *builder) add(hash uint64) {
	if b.chain != nil {
		b.chain.add(hash)
		return
	}
	if b.counted = append(b.counted, hash); len(b.counted) == maxCounted {
		b.start(max(b.expected, 2*maxCounted))
	}
}

func (b *builder) start(capacity int) {
	b.chain = newChain(capacity, b.rate)
	for _, hash := range b.counted {
		b.chain.add(hash)
	}
	b.counted = nil
}
