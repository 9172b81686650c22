package zset

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
)

// Clone implements cell.Cloner. The two sets share their entries, and both are charged for them in full, since either
// may outlive the other.
func (l *large) Clone() cell.Large {
	clone := &large{order: tree{bytes: l.order.bytes}, entryBytes: l.entryBytes}
	clone.order.root = clone.order.adoptCopy(l.order.root)
	l.members.CloneTo(&clone.members)
	return clone
}

// adoptCopy returns a copy of all that is under n, whose leaves it links after the last.
func (t *tree) adoptCopy(n *node) *node {
	twin := new(*n)
	if n.branch != nil {
		twin.branch = new(*n.branch)
		for i, child := range n.children[:n.n] {
			twin.children[i] = t.adoptCopy(child)
		}
		return twin
	}
	for _, e := range n.entries[:n.n] {
		e.share()
	}
	if t.last != nil {
		t.link(t.last, twin)
	}
	t.link(twin, nil)
	return twin
}

// Freeze implements cell.Freezer. It copies only the keys of the leaves, as an entry's member never changes.
func (l *large) Freeze() iter.Seq[change.Change] {
	n := l.members.Len()
	entries, scores := make([]*entry, n), make([]float64, n)
	for leaf := l.order.last; leaf != nil; leaf = leaf.prev {
		n -= leaf.n
		copy(entries[n:], leaf.entries[:leaf.n])
		copy(scores[n:], leaf.scores[:leaf.n])
	}
	return func(yield func(change.Change) bool) {
		for i, e := range entries {
			if !yield(setChange(e.member(), scores[i])) {
				return
			}
		}
	}
}
