package store

// Presize makes room for n more entries at once, so that they are not moved as they come. The store is paused and has
// no readers, who would miss the entries that are there while those move.
func (sh *Shard) Presize(n int) {
	old, layout := sh.table.Detach(), sh.space.layout
	sh.table.Clear()
	// Just past a doubling, only some segments need to split. Splitting all would take more memory than the saved cache
	// did, and a full one would evict for it.
	n += old.Len()
	sh.table.Presize(n - n/16)
	for h := range old.All {
		sh.table.Insert(layout.Hash(h), h, layout.Due(h))
	}
	sh.dirty = true
}
