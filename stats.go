package seawall

// Stats is a cache's figures, over its keys, maps and loaders.
type Stats struct {
	// Entries is what MaxKeys limits. It includes expired entries that the sweep has not reached yet.
	Entries int64
	// Memory is the bytes that MaxMemory limits. Without that limit, it leaves out what Go values point to, unless a
	// Size function tells.
	Memory int64
	// IndexMemory is the part of Memory that hash tables and eviction queues take.
	IndexMemory int64

	Hits, Misses, Evictions, Expiries int64
}

// Stats returns the cache's figures. Writes that run meanwhile may be counted in part.
func (c *Cache) Stats() (Stats, error) {
	var total Stats
	spaces := c.keys().Store().Spaces()
	if len(spaces) == 0 {
		return Stats{}, ErrClosed
	}
	for _, space := range spaces {
		s, err := space.Stats()
		if err != nil && space != spaces[0] && space.Closed() {
			continue // a loader that was closed meanwhile
		} else if err != nil {
			return Stats{}, err
		}
		total.Entries += s.Entries.Keys
		total.Memory += s.Entries.Bytes + s.IndexBytes
		total.IndexMemory += s.IndexBytes
		total.Hits += s.Hits
		total.Misses += s.Misses
		total.Evictions += s.Evictions
		total.Expiries += s.Expiries
	}
	return total, nil
}
