package zset

// A Cursor goes up the scores of a large set, and reads a member only when asked to, since that is a cache miss. It is
// valid until the next edit.
type Cursor struct {
	leaf *node
	next int
}

// Seek returns a Cursor before the first member whose score is at least minScore. The set must have over MaxPacked
// members.
func (z ZSet) Seek(minScore float64) Cursor {
	n := z.large().order.root
	for n.branch != nil {
		n = n.children[max(n.below(minScore)-1, 0)]
	}
	return Cursor{n, n.below(minScore)}
}

// Next moves to the next member and returns its score, or false after the last.
func (c *Cursor) Next() (score float64, ok bool) {
	if c.next == c.leaf.n {
		if c.leaf.next == nil {
			return 0, false
		}
		*c = Cursor{leaf: c.leaf.next}
	}
	c.next++
	return c.leaf.scores[c.next-1], true
}

// Member returns the member that Next moved to.
func (c *Cursor) Member() string { return c.leaf.entries[c.next-1].member() }
