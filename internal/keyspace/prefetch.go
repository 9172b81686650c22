package keyspace

// MaxPrefetch is how many keys are worth fetching at once.
const MaxPrefetch = 32

// PrefetchWrites starts fetching what writes to at most MaxPrefetch keys will need, so that their waits for memory
// overlap. It takes no lock.
func (h Handle) PrefetchWrites(keys []string) {
	var hashes [MaxPrefetch]uint64
	for i, key := range keys {
		hashes[i] = h.ks.hash(key)
		h.ks.space.Shard(hashes[i]).Prefetch(hashes[i])
	}
	for _, hash := range hashes[:len(keys)] {
		h.ks.space.Shard(hash).PrefetchEntry(hash)
	}
}

// PrefetchReads is PrefetchWrites with plain loads, which take nothing from other processors.
func (h Handle) PrefetchReads(keys []string) {
	var hashes [MaxPrefetch]uint64
	for i, key := range keys {
		hashes[i] = h.ks.hash(key)
	}
	for _, hash := range hashes[:len(keys)] {
		if e := h.ks.space.Shard(hash).First(hash); e != nil {
			e.Deadline() // an atomic load, which the compiler keeps
		}
	}
}
