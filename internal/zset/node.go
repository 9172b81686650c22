package zset

import (
	"math"
	"slices"
	"sort"
)

const (
	// width makes a node, and the branch of an inner one, each fill the 1 KiB size class.
	width = 60
	// stride divides width. A search reads every stride-th score and then one run of stride.
	stride = 6
)

// A node holds n keys in order. A leaf's keys are the set's members; an inner node's are the first of each child, so
// it never keeps a removed member alive. Scores past n are +Inf.
type node struct {
	n          int
	*branch          // nil in a leaf
	prev, next *node // the leaves on either side of a leaf
	entries    [width]*entry
	scores     [width]float64
}

type branch struct {
	children [width]*node
	counts   [width]int // of the members under each child
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// below returns how many keys have a lower score. Unlike a binary search it has no jump to mispredict, and its loads
// do not wait for each other.
func (n *node) below(score float64) int {
	runs := 0
	for i := stride - 1; i < width-1; i += stride {
		runs += one(n.scores[i] < score)
	}
	run := (*[stride]float64)(n.scores[runs*stride:])
	return runs*stride + one(run[0] < score) + one(run[1] < score) + one(run[2] < score) +
		one(run[3] < score) + one(run[4] < score) + one(run[5] < score)
}

// through returns how many keys do not come after this one. It reads only the members that have this score.
func (n *node) through(member string, score float64) int {
	low, high := n.below(score), n.n
	// The first two probes settle it unless several keys tie.
	for first, mid := low, low; low < high; {
		if n.scores[mid] == score && n.entries[mid].member() <= member {
			low = mid + 1
		} else {
			high = mid
		}
		if mid == first {
			mid++
		} else {
			mid = (low + high) / 2
		}
	}
	return low
}

// indexOf returns where an entry of a leaf is. It reads no member, and no pointer if nobody shares the score: either
// would be the wait for another cache line.
func (n *node) indexOf(e *entry) int {
	i := n.below(e.score)
	if i+1 < n.n && n.scores[i+1] == e.score {
		i += slices.Index(n.entries[i:], e)
	}
	return i
}

// leading returns how many keys come before the first member that accept refuses.
func (n *node) leading(accept func(member string) bool) int {
	return sort.Search(n.n, func(i int) bool { return !accept(n.entries[i].member()) })
}

// countBefore returns the number of members under the keys before i.
func (n *node) countBefore(i int) (count int) {
	if n.branch == nil {
		return i
	}
	for _, c := range n.counts[:i] {
		count += c
	}
	return count
}

// adopt makes child the i-th of an inner node.
func (n *node) adopt(i int, child *node) {
	n.children[i], n.counts[i] = child, child.countBefore(child.n)
	n.refresh(i)
}

// refresh copies the first key of the i-th child.
func (n *node) refresh(i int) {
	n.entries[i], n.scores[i] = n.children[i].entries[0], n.children[i].scores[0]
}

// copyKeys overwrites the keys from i on with those of src in [from, to).
func (n *node) copyKeys(i int, src *node, from, to int) {
	copy(n.entries[i:], src.entries[from:to])
	copy(n.scores[i:], src.scores[from:to])
	if n.branch != nil {
		copy(n.children[i:], src.children[from:to])
		copy(n.counts[i:], src.counts[from:to])
	}
}

// open makes room for count keys at i.
func (n *node) open(i, count int) {
	if i < n.n {
		n.copyKeys(i+count, n, i, n.n)
	}
	n.n += count
}

// cut removes the keys in [from, to).
func (n *node) cut(from, to int) {
	n.copyKeys(from, n, to, n.n)
	for range to - from {
		n.n--
		n.entries[n.n], n.scores[n.n] = nil, math.Inf(1)
		if n.branch != nil {
			n.children[n.n] = nil
		}
	}
}

// take moves the keys of src in [from, to) to position i.
func (n *node) take(i int, src *node, from, to int) {
	n.open(i, to-from)
	n.copyKeys(i, src, from, to)
	src.cut(from, to)
}
