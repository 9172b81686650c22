package stream

import (
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

// fanout is one less than a power of two, which leaves room in a size class for the allocator's header.
const fanout = 31

type ordered[K any] interface{ Less(K) bool }

// A tree is an ordered map: a B+tree in which no node but the root is empty. Its edits return by how many bytes it grew.
type tree[K ordered[K], V any] struct {
	root *node[K, V]
	len  int64
}

type item[K, V any] struct {
	value V
	key   K
}

// A node has items or kids. A kid's key separates it from the kid before, so that of the first is not used.
type node[K ordered[K], V any] struct {
	items []item[K, V]
	kids  []item[K, *node[K, V]]
}

// upTo returns how many items have a key of at most key.
func upTo[K ordered[K], V any](items []item[K, V], key K) int {
	low, high := 0, len(items)
	if high == 0 || !key.Less(items[high-1].key) { // streams are mostly used at their end
		return high
	}
	for low < high {
		if mid := int(uint(low+high) >> 1); key.Less(items[mid].key) {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return low
}

// find returns where key is or belongs in a leaf.
func (n *node[K, V]) find(key K) (i int, found bool) {
	if i = upTo(n.items, key); i > 0 && !n.items[i-1].key.Less(key) {
		return i - 1, true
	}
	return i, false
}

func (n *node[K, V]) kidFor(key K) int { return upTo(n.kids[1:], key) }

func (n *node[K, V]) width() int { return len(n.items) + len(n.kids) }

func (n *node[K, V]) size() int64 {
	return sizeOf[node[K, V]](1) + sizeOf[item[K, V]](cap(n.items)) + sizeOf[item[K, *node[K, V]]](cap(n.kids))
}

func sizeOf[T any](n int) int64 {
	var zero T
	return int64(heap.Round(n * int(unsafe.Sizeof(zero))))
}

func (t *tree[K, V]) get(key K) (value V, ok bool) {
	n := t.root
	if n == nil {
		return value, false
	}
	for n.kids != nil {
		n = n.kids[n.kidFor(key)].value
	}
	if i, found := n.find(key); found {
		return n.items[i].value, true
	}
	return value, false
}

// put adds or replaces.
func (t *tree[K, V]) put(key K, value V) (grown int64) {
	if t.root == nil {
		t.root = new(node[K, V])
		grown = t.root.size()
	}
	if split := t.putUnder(t.root, item[K, V]{value, key}, &grown); split.value != nil {
		t.root = &node[K, V]{kids: append(make([]item[K, *node[K, V]], 0, 3), item[K, *node[K, V]]{value: t.root}, split)}
		grown += t.root.size()
	}
	return grown
}

// putUnder returns the node that was split off n, if any.
func (t *tree[K, V]) putUnder(n *node[K, V], it item[K, V], grown *int64) (split item[K, *node[K, V]]) {
	if n.kids != nil {
		i := n.kidFor(it.key)
		if kid := t.putUnder(n.kids[i].value, it, grown); kid.value != nil {
			if right := insert(&n.kids, i+1, kid, grown); right != nil {
				split.key, split.value = right[0].key, &node[K, V]{kids: right}
			}
		}
	} else if i, found := n.find(it.key); found {
		n.items[i].value = it.value
	} else {
		t.len++
		if right := insert(&n.items, i, it, grown); right != nil {
			split.key, split.value = right[0].key, &node[K, V]{items: right}
		}
	}
	if split.value != nil {
		*grown += split.value.size()
	}
	return split
}

// insert puts x at i, and returns the part that had to be split off. Appending leaves full nodes behind.
func insert[T any](s *[]T, i int, x T, grown *int64) (right []T) {
	if len(*s) == fanout {
		keep := fanout / 2
		if i == fanout {
			keep = fanout
		}
		right = append(make([]T, 0, fanout), (*s)[keep:]...)
		if *s = slices.Delete(*s, keep, fanout); i >= keep {
			return slices.Insert(right, i-keep, x)
		}
	} else if len(*s) == cap(*s) {
		resize(s, min(2*cap(*s)+1, fanout), grown)
	}
	if *s = append(*s, x); i < len(*s)-1 {
		copy((*s)[i+1:], (*s)[i:])
		(*s)[i] = x
	}
	return right
}

func resize[T any](s *[]T, capacity int, grown *int64) {
	*grown += sizeOf[T](capacity) - sizeOf[T](cap(*s))
	*s = append(make([]T, 0, capacity), *s...)
}

// remove takes out a key that is there.
func (t *tree[K, V]) remove(key K) (grown int64) {
	t.root.remove(key, &grown)
	t.len--
	for len(t.root.kids) == 1 {
		grown -= t.root.size()
		t.root = t.root.kids[0].value
	}
	if items := &t.root.items; cap(*items) > 3 && len(*items) < cap(*items)/8+1 {
		resize(items, cap(*items)/2, &grown)
	}
	return grown
}

func (n *node[K, V]) remove(key K, grown *int64) {
	if n.kids == nil {
		i, _ := n.find(key)
		n.items = slices.Delete(n.items, i, i+1)
		return
	}
	i := n.kidFor(key)
	kid := n.kids[i].value
	kid.remove(key, grown)
	fits := func(j int) bool {
		return j >= 0 && j < len(n.kids) && kid.width()+n.kids[j].value.width() <= fanout*2/3
	}
	switch {
	case kid.width() == 0:
	case fits(i - 1):
		n.kids[i-1].value.absorb(n.kids[i], grown)
	case fits(i + 1):
		i++
		kid.absorb(n.kids[i], grown)
	default:
		return
	}
	*grown -= n.kids[i].value.size()
	n.kids = slices.Delete(n.kids, i, i+1)
}

// absorb takes over the contents of the next node.
func (n *node[K, V]) absorb(next item[K, *node[K, V]], grown *int64) {
	*grown -= n.size()
	if kids := next.value.kids; kids != nil {
		kids[0].key = next.key
	}
	n.items, n.kids = append(n.items, next.value.items...), append(n.kids, next.value.kids...)
	*grown += n.size()
}

// ascend visits the keys from key on, in rising order.
func (t *tree[K, V]) ascend(key K, yield func(K, V) bool) {
	if t.len > 0 {
		t.root.ascend(key, yield)
	}
}

func (n *node[K, V]) ascend(key K, yield func(K, V) bool) bool {
	if n.kids != nil {
		for _, kid := range n.kids[n.kidFor(key):] {
			if !kid.value.ascend(key, yield) {
				return false
			}
		}
		return true
	}
	i, _ := n.find(key)
	for _, it := range n.items[i:] {
		if !yield(it.key, it.value) {
			return false
		}
	}
	return true
}

// all visits every key in rising order. The zero key is the least.
func (t *tree[K, V]) all(yield func(K, V) bool) {
	var least K
	t.ascend(least, yield)
}

// first returns the item with the least key, or the zero item.
func (t *tree[K, V]) first() item[K, V] {
	if t.len == 0 {
		return item[K, V]{}
	}
	n := t.root
	for n.kids != nil {
		n = n.kids[0].value
	}
	return n.items[0]
}

// floor returns the item with the greatest key of at most key, or the zero item.
func (t *tree[K, V]) floor(key K) item[K, V] {
	if t.len == 0 {
		return item[K, V]{}
	}
	var before *node[K, V]
	n := t.root
	for n.kids != nil {
		i := n.kidFor(key)
		if i > 0 {
			before = n.kids[i-1].value
		}
		n = n.kids[i].value
	}
	if i := upTo(n.items, key); i > 0 {
		return n.items[i-1]
	} else if before == nil {
		return item[K, V]{}
	}
	for before.kids != nil {
		before = before.kids[len(before.kids)-1].value
	}
	return before.items[len(before.items)-1]
}
