package zset

import "github.com/seawall/seawall/internal/cell"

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
