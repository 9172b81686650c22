package rdb

import (
	"encoding/binary"
	"slices"

	"github.com/seawall/seawall/internal/stream"
)

// A stream's entries are in nodes. Each is its first ID, as a string, and a listpack:
//
//	live entries | deleted entries | number of names | names... | 0 | entries...
//	entry: flags | ms - first ms | seq - first seq | fields | how many elements those were
//	fields: values..., if the flags say that the names are the node's; else number of pairs | name | value | ...
const (
	entryDeleted = 1
	entryShares  = 2

	// Redis's defaults.
	nodeEntries = 100
	nodeBytes   = 4096

	idSize = 16
)

// A node collects entries.
type node struct {
	first   stream.ID
	names   []string
	count   int64
	entries listpackWriter
}

func (n *node) add(id stream.ID, fields []string) {
	if n.count++; n.count == 1 {
		n.first = id
		for i := 0; i < len(fields); i += 2 {
			n.names = append(n.names, fields[i])
		}
	}
	l, shares := &n.entries, len(fields) == 2*len(n.names)
	for i, name := range n.names {
		shares = shares && name == fields[2*i]
	}
	before := l.count
	if shares {
		l.int(entryShares)
	} else {
		l.int(0)
	}
	l.int(int64(id.Ms - n.first.Ms))
	l.int(int64(id.Seq - n.first.Seq))
	if !shares {
		l.int(int64(len(fields) / 2))
	}
	for i, s := range fields {
		if !shares || i%2 == 1 {
			l.string(s)
		}
	}
	l.int(int64(l.count - before))
}

func (w *writer) node(n *node) {
	var head listpackWriter
	head.int(n.count)
	head.int(0)
	head.int(int64(len(n.names)))
	for _, name := range n.names {
		head.string(name)
	}
	head.int(0)
	w.length(idSize)
	w.rawID(n.first)
	w.listpack(&head, &n.entries)
}

// nodes writes the nodes of a stream, and returns how many they are.
func (w *writer) nodes(s *stream.Stream) (count int) {
	var (
		n      node
		fields []string
		size   int
		left   = s.Len()
	)
	s.Ascend(stream.ID{}, stream.MaxID(), func(e stream.Entry) bool {
		fields = e.AppendFields(fields[:0])
		n.add(e.ID(), fields)
		for _, field := range fields { // shared names count too, which keeps the payload within maxExpansion
			size += len(field)
		}
		if left--; left == 0 || n.count == nodeEntries || size >= nodeBytes {
			w.node(&n)
			n, size, count = node{names: n.names[:0], entries: listpackWriter{data: n.entries.data[:0]}}, 0, count+1
		}
		return true
	})
	return count
}

func (w *writer) id(id stream.ID) {
	w.length(id.Ms)
	w.length(id.Seq)
}

func (w *writer) rawID(id stream.ID) {
	*w = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(*w, id.Ms), id.Seq)
}

func (w *writer) stream(s *stream.Stream) {
	start := len(*w)
	var head writer
	head.begin(typeStream3, w.nodes(s))
	*w = slices.Insert(*w, start, head...)
	w.length(uint64(s.Len()))
	w.id(s.Marks().Last)
	w.id(s.First())
	w.id(s.Marks().MaxDeleted)
	w.length(uint64(s.Marks().Added))
	w.length(uint64(s.GroupCount()))
	for g := range s.Groups() {
		w.group(g)
	}
}

func (w *writer) group(g *stream.Group) {
	w.string(g.Name())
	w.id(g.Position().Last)
	w.length(uint64(g.Position().Read))
	w.length(uint64(g.PendingCount()))
	g.Pending(nil, stream.ID{}, func(id stream.ID, d stream.Delivery) bool {
		w.rawID(id)
		w.fixed(uint64(d.At))
		w.length(uint64(d.Count))
		return true
	})
	w.length(uint64(g.ConsumerCount()))
	for c := range g.Consumers() {
		w.string(c.Name())
		w.fixed(uint64(c.Activity().Seen))
		w.fixed(uint64(c.Activity().Active))
		w.length(uint64(c.PendingCount()))
		for id := range c.PendingIDs {
			w.rawID(id)
		}
	}
}
