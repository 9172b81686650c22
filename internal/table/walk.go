package table

// CursorBits is how many low bits of a uint64 a cursor of Scan can fill.
const CursorBits = bucketBits + dirBits

// All yields every entry. The table must not change meanwhile.
func (t *Table[E]) All(yield func(*E) bool) {
	for _, s := range t.dir.Load().segments {
		for e := range s.entries {
			if !yield(typed[E](e)) {
				return
			}
		}
	}
}

// Position returns the cursor at which Scan reaches an entry with this hash.
func Position(hash uint64) uint64 { return hash >> dirShift }

// Scan appends about a bucket's worth of entries to buf and returns the next cursor. A walk begins and ends with 0.
// It goes in the order of hashes, so an entry that is there throughout comes exactly once, whatever resizes happen
// between calls.
func (t *Table[E]) Scan(cursor uint64, buf []*E) ([]*E, uint64) {
	if t.len == 0 {
		return buf, 0
	}
	first := cursor << dirShift
	s := t.segment(first)
	last := first | (1<<(s.shift-s.depth) - 1)
	i := s.home(first)
	for range s.buckets {
		b := &s.buckets[i]
		for e := range b.entries {
			if hash := t.traits.Hash(typed[E](e)); first <= hash && hash <= last {
				buf = append(buf, typed[E](e))
			}
		}
		if b.tags.Load() < passedOne {
			break
		}
		i = s.next(i)
	}
	return buf, Position(last + 1)
}

// Random returns an entry, each with the same chance, or nil if there is none. random gives uniform bits.
func (t *Table[E]) Random(random func() uint64) *E {
	if t.len == 0 {
		return nil
	}
	d := t.dir.Load()
	for {
		hash := random()
		i := d.index(hash)
		s := d.slots[i].segment
		if i&(d.span(s)-1) != 0 {
			continue // a segment with several places in the directory counts in the first only
		}
		if e := s.buckets[s.home(hash)].slots[hash&(1<<tagShift-1)%slotsPerBucket].Load(); e != nil {
			return typed[E](e)
		}
	}
}
