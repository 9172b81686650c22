package stream

import "github.com/seawall/seawall/internal/cell"

// Clone implements cell.Cloner. The two streams share the data of their chunks, and both are charged for it in full,
// since either may outlive the other.
func (s *Stream) Clone() cell.Large {
	clone := new(*s)
	clone.chunks = s.chunks.clone(func(c *chunk) *chunk {
		clone.tail = new(*c)
		clone.tail.borrowed = true
		return clone.tail
	})
	clone.groups = s.groups.clone(func(g *Group) *Group { return g.cloneFor(clone) })
	return clone
}

func (g *Group) cloneFor(s *Stream) *Group {
	clone, twins := new(*g), make(map[*Consumer]*Consumer, g.consumers.len)
	clone.stream = s
	clone.consumers = g.consumers.clone(func(c *Consumer) *Consumer {
		twin := new(*c)
		twin.pending, twins[c] = c.pending.clone(func(v struct{}) struct{} { return v }), twin
		return twin
	})
	clone.pending = g.pending.clone(func(d Delivery) Delivery {
		d.Owner = twins[d.Owner]
		return d
	})
	return clone
}

// clone returns a tree of the same shape and size, whose values twin makes in rising order.
func (t *tree[K, V]) clone(twin func(V) V) tree[K, V] {
	if t.root == nil {
		return tree[K, V]{}
	}
	return tree[K, V]{t.root.clone(twin), t.len}
}

func (n *node[K, V]) clone(twin func(V) V) *node[K, V] {
	return &node[K, V]{
		items: cloneItems(n.items, twin),
		kids:  cloneItems(n.kids, func(kid *node[K, V]) *node[K, V] { return kid.clone(twin) }),
	}
}

func cloneItems[K, V any](items []item[K, V], twin func(V) V) []item[K, V] {
	if items == nil {
		return nil
	}
	clone := make([]item[K, V], len(items), cap(items))
	for i, it := range items {
		clone[i] = item[K, V]{twin(it.value), it.key}
	}
	return clone
}
