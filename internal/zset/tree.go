package zset

import (
	"math"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/prefetch"
)

const (
	// A node below minKeys is merged with a neighbour if the two have at most maxMerged, and else evened out. The gap
	// to width keeps a set that hovers around one size from splitting and merging by turns.
	minKeys   = width / 3
	maxMerged = width * 3 / 4
	// maxHeight is enough for minKeys^maxHeight members.
	maxHeight = 8
	// cachedBytes is the size up to which a tree stays in the processor's nearer caches.
	cachedBytes = 256 << 10
)

// tree is a B+tree that knows how many members are under each child, so that a rank costs one descent.
type tree struct {
	root  *node
	last  *node // leaf
	bytes int64
}

// A path leads from the root to a position in a leaf.
type path struct {
	leaf   *node
	at     int
	depth  int
	inner  [maxHeight]*node
	chosen [maxHeight]uint8
}

func (p *path) push(n *node, i int) *node {
	p.inner[p.depth], p.chosen[p.depth] = n, uint8(i)
	p.depth++
	return n.children[i]
}

// limit returns the first score after the path's leaf, or +Inf, without the wait for the next leaf.
func (p *path) limit() float64 {
	for d := p.depth - 1; d >= 0; d-- {
		if next := int(p.chosen[d]) + 1; next < p.inner[d].n {
			return p.inner[d].scores[next]
		}
	}
	return math.Inf(1)
}

func (t *tree) init() {
	t.root = t.newNode(false)
	t.last = t.root
}

func (n *node) size() int64 {
	size := heap.Round(int(unsafe.Sizeof(*n)))
	if n.branch != nil {
		size += heap.Round(int(unsafe.Sizeof(*n.branch)))
	}
	return int64(size)
}

func (t *tree) newNode(inner bool) *node {
	n := new(node)
	for i := range n.scores {
		n.scores[i] = math.Inf(1)
	}
	if inner {
		n.branch = new(branch)
	}
	t.bytes += n.size()
	return n
}

// count returns how many members come before a point, given how many of a node's keys do.
func (t *tree) count(keys func(*node) int) (count int) {
	n := t.root
	for n.branch != nil {
		i := max(keys(n)-1, 0)
		count += n.countBefore(i)
		n = n.children[i]
	}
	return count + keys(n)
}

// descendTo leads an empty path to the leaf where a key is or belongs.
func (t *tree) descendTo(p *path, member string, score float64) *node {
	n := t.root
	for n.branch != nil {
		n = p.push(n, max(n.through(member, score)-1, 0))
	}
	p.leaf = n
	return n
}

// seekEntry leads an empty path to an entry that is in the tree.
func (t *tree) seekEntry(p *path, e *entry) { p.at = t.descendTo(p, e.member(), e.score).indexOf(e) }

// rank returns how many members come before an entry that is in the tree. It counts last, while the leaf is on its way.
func (t *tree) rank(e *entry) int {
	var p path
	t.seekEntry(&p, e)
	before := 0
	for d, n := range p.inner[:p.depth] {
		before += n.countBefore(int(p.chosen[d]))
	}
	return before + p.at
}

// seekRank leads an empty path to the member with this rank.
func (t *tree) seekRank(p *path, rank int) {
	n := t.root
	for n.branch != nil {
		i := 0
		for ; rank >= n.counts[i]; i++ {
			rank -= n.counts[i]
		}
		n = p.push(n, i)
	}
	p.leaf, p.at = n, rank
}

func (t *tree) seekEnd(p *path) {
	n := t.root
	for n.branch != nil {
		n = p.push(n, n.n-1)
	}
	p.leaf, p.at = n, n.n
}

// insert adds an entry. Entries that come in order need no search and leave full leaves behind, which is how bulk
// results, dumps and time series are built.
func (t *tree) insert(e *entry) {
	var p path
	i := t.last.n - 1
	appending := i < 0 || t.last.scores[i] < e.score || t.last.scores[i] == e.score && t.last.entries[i].member() < e.member()
	if leaf := t.last; appending && i >= 0 && leaf.n < width {
		for n := t.root; n != leaf; n = n.children[n.n-1] {
			n.counts[n.n-1]++
		}
		leaf.entries[leaf.n], leaf.scores[leaf.n] = e, e.score
		leaf.n++
		return
	}
	keep := width / 2
	if appending {
		t.seekEnd(&p)
		keep = width
	} else {
		p.at = t.descendTo(&p, e.member(), e.score).through(e.member(), e.score)
	}
	n, at, sibling := t.makeRoom(p.leaf, p.at, keep)
	n.entries[at], n.scores[at] = e, e.score
	for d := p.depth - 1; d >= 0; d-- {
		parent, i := p.inner[d], int(p.chosen[d])
		if sibling == nil {
			if parent.counts[i]++; p.at == 0 {
				parent.refresh(i)
			}
			continue
		}
		parent.adopt(i, parent.children[i])
		child := sibling
		n, at, sibling = t.makeRoom(parent, i+1, width/2)
		n.adopt(at, child)
	}
	if sibling != nil {
		root := t.newNode(true)
		root.n = 2
		root.adopt(0, t.root)
		root.adopt(1, sibling)
		t.root = root
	}
}

// makeRoom opens position i of n, and returns where that is. A full node first gives its keys after keep to a sibling.
func (t *tree) makeRoom(n *node, i, keep int) (holder *node, at int, sibling *node) {
	if n.n == width {
		sibling = t.newNode(n.branch != nil)
		sibling.take(0, n, keep, width)
		if n.branch == nil {
			t.link(sibling, n.next)
			t.link(n, sibling)
		}
		if i >= keep {
			n, i = sibling, i-keep
		}
	}
	n.open(i, 1)
	return n, i, sibling
}

func (t *tree) link(leaf, next *node) {
	if leaf.next = next; next == nil {
		t.last = leaf
	} else {
		next.prev = leaf
	}
}

// remove takes count members out of the leaf that p leads to.
func (t *tree) remove(p *path, count int) {
	p.leaf.cut(p.at, p.at+count)
	for d := p.depth - 1; d >= 0; d-- {
		parent, i := p.inner[d], int(p.chosen[d])
		parent.counts[i] -= count
		if parent.children[i].n < minKeys {
			t.balance(parent, max(i-1, 0))
		} else if p.at == 0 {
			parent.refresh(i)
		}
	}
	if root := t.root; root.branch != nil && root.n == 1 {
		t.root, t.bytes = root.children[0], t.bytes-root.size()
	}
}

// balance merges or evens out the children i and i+1.
func (t *tree) balance(parent *node, i int) {
	left, right := parent.children[i], parent.children[i+1]
	if total := left.n + right.n; total <= maxMerged {
		left.take(left.n, right, 0, right.n)
		if left.branch == nil {
			t.link(left, right.next)
		}
		parent.cut(i+1, i+2)
		t.bytes -= right.size()
	} else {
		if half := total / 2; left.n < half {
			left.take(left.n, right, 0, half-left.n)
		} else {
			right.take(0, left, half, left.n)
		}
		parent.adopt(i+1, right)
	}
	parent.adopt(i, left)
}

// prefetch starts fetching the leaf that a score probably belongs in, unless that is likely to be in the cache.
func (t *tree) prefetch(score float64) {
	const lineSize = 64
	if t.bytes <= cachedBytes || score >= t.last.scores[0] {
		return
	}
	n := t.root
	for count := width + 1; count > width; { // a leaf is told by its count, as reading it would be the wait to avoid
		i := max(n.below(score)-1, 0)
		n, count = n.children[i], n.counts[i]
	}
	for at := 0; at < int(unsafe.Sizeof(*n)); at += lineSize {
		prefetch.Write(unsafe.Add(unsafe.Pointer(n), at))
	}
}

// rescore changes the score of an entry. If it stays in its leaf, and is not the first there, no other node changes.
func (t *tree) rescore(e *entry, score float64) {
	t.prefetch(e.score)
	var p path
	t.seekEntry(&p, e)
	e.score = score
	leaf, from := p.leaf, p.at
	if from == 0 || score <= leaf.scores[0] || score >= p.limit() {
		t.remove(&p, 1)
		t.insert(e)
		return
	}
	to := leaf.through(e.member(), score)
	if to > from {
		if to--; to > from {
			leaf.copyKeys(from, leaf, from+1, to+1)
		}
	} else if to < from {
		leaf.copyKeys(to+1, leaf, to, from)
	}
	leaf.entries[to], leaf.scores[to] = e, score
}

// ascend yields count members, from this rank upwards.
func (t *tree) ascend(rank, count int, yield func(string, float64) bool) {
	var p path
	t.seekRank(&p, rank)
	for leaf, i := p.leaf, p.at; count > 0; i, count = i+1, count-1 {
		if i == leaf.n {
			leaf, i = leaf.next, 0
		}
		if !yield(leaf.entries[i].member(), leaf.scores[i]) {
			return
		}
	}
}

// descend yields count members, from this rank downwards.
func (t *tree) descend(rank, count int, yield func(string, float64) bool) {
	var p path
	t.seekRank(&p, rank)
	for leaf, i := p.leaf, p.at; count > 0; i, count = i-1, count-1 {
		if i < 0 {
			leaf, i = leaf.prev, leaf.prev.n-1
		}
		if !yield(leaf.entries[i].member(), leaf.scores[i]) {
			return
		}
	}
}
