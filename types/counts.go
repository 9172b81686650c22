package types

// Counts is the figures of a cache, or of a part of one.
type Counts struct {
	// Entries is what MaxKeys limits. It includes expired entries that the sweep has not reached yet.
	Entries int64
	// Memory is the bytes that MaxMemory limits. Without that limit, it leaves out what Go values point to, unless a
	// Size function tells.
	Memory int64
	// IndexMemory is the part of Memory that hash tables and eviction queues take.
	IndexMemory int64

	Hits, Misses, Evictions, Expiries int64
}

// Stats returns the map's figures. Writes that run meanwhile may be counted in part.
func (m *Map[K, V]) Stats() (Counts, error) {
	stats, err := m.table().Stats()
	return Counts(stats.Summary()), err
}
