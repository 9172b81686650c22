package stream

import (
	"iter"
	"strings"

	"github.com/seawall/seawall/internal/change"
)

// About how many bytes these take beyond their names, for deciding whether they fit.
const (
	GroupCost    = 256
	ConsumerCost = 160
	PendingCost  = 64
)

type name string

func (n name) Less(other name) bool { return n < other }

// Group is a consumer group.
type Group struct {
	stream    *Stream
	name      string
	position  Position
	consumers tree[name, *Consumer]
	pending   tree[ID, Delivery]
	size      int64 // with its consumers
}

// Position is how far a group has read.
type Position struct {
	Last ID    // the last that was delivered
	Read int64 // how many entries were ever added up to Last, or Unknown
}

// Group returns the group with this name, or nil.
func (s *Stream) Group(group string) *Group {
	g, _ := s.groups.get(name(group))
	return g
}

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int64 { return s.groups.len }

// Groups yields the groups in the order of their names.
func (s *Stream) Groups() iter.Seq[*Group] { return values(&s.groups) }

func values[V any](t *tree[name, V]) iter.Seq[V] {
	return func(yield func(V) bool) { t.all(func(_ name, v V) bool { return yield(v) }) }
}

// AddGroup adds a group that is not there.
func (s *Stream) AddGroup(rec *change.Recorder, group string, at Position) {
	g := &Group{stream: s, name: strings.Clone(group), position: at}
	s.size += s.groups.put(name(g.name), g)
	g.charge(sizeOf[Group](1) + sizeOf[byte](len(group)))
	if rec != nil {
		rec.Redo(g.change())
		rec.Undo(change.Change{Op: opDropGroup, A: g.name})
	}
}

// Drop removes the group from its stream.
func (g *Group) Drop(rec *change.Recorder) {
	if rec != nil {
		rec.Redo(change.Change{Op: opDropGroup, A: g.name})
		undoWith(rec, g.dump)
	}
	g.stream.size += g.stream.groups.remove(name(g.name)) - g.size
}

func (g *Group) charge(bytes int64) {
	g.size += bytes
	g.stream.size += bytes
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Position returns how far the group has read.
func (g *Group) Position() Position { return g.position }

// SetPosition moves the group.
func (g *Group) SetPosition(rec *change.Recorder, at Position) {
	if rec != nil {
		rec.Undo(g.change())
	}
	if g.position = at; rec != nil {
		rec.Redo(g.change())
	}
}

// Consumer is a member of a group.
type Consumer struct {
	name     string
	activity Activity
	pending  tree[ID, struct{}]
	size     int64
}

// Activity is when a consumer was last heard of, in Unix milliseconds.
type Activity struct {
	Seen   int64 // it tried to read or claim
	Active int64 // it got a pending entry, or Unknown
}

// Name returns the consumer's name.
func (c *Consumer) Name() string { return c.name }

// Activity returns when the consumer was last heard of.
func (c *Consumer) Activity() Activity { return c.activity }

// PendingCount returns how many pending entries the consumer owns.
func (c *Consumer) PendingCount() int64 { return c.pending.len }

// Consumer returns the consumer with this name, or nil.
func (g *Group) Consumer(consumer string) *Consumer {
	c, _ := g.consumers.get(name(consumer))
	return c
}

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int64 { return g.consumers.len }

// Consumers yields the consumers in the order of their names.
func (g *Group) Consumers() iter.Seq[*Consumer] { return values(&g.consumers) }

// AddConsumer adds a consumer that is not there.
func (g *Group) AddConsumer(rec *change.Recorder, consumer string, a Activity) *Consumer {
	c := &Consumer{name: strings.Clone(consumer), activity: a, size: sizeOf[Consumer](1) + sizeOf[byte](len(consumer))}
	g.charge(c.size + g.consumers.put(name(c.name), c))
	if rec != nil {
		rec.Redo(g.consumerChange(c))
		rec.Undo(change.Change{Op: opDropConsumer, A: g.name, B: c.name})
	}
	return c
}

// SetActivity changes when one of the group's consumers was last heard of.
func (g *Group) SetActivity(rec *change.Recorder, c *Consumer, a Activity) {
	if rec == nil || a == c.activity {
		c.activity = a
		return
	}
	rec.Undo(g.consumerChange(c))
	c.activity = a
	rec.Redo(g.consumerChange(c))
}

// DropConsumer removes one of the group's consumers, and the pending entries that it owns.
func (g *Group) DropConsumer(rec *change.Recorder, c *Consumer) {
	if rec != nil {
		rec.Redo(change.Change{Op: opDropConsumer, A: g.name, B: c.name})
		undoWith(rec, func(yield func(change.Change) bool) bool { return g.dumpConsumer(c, yield) })
	}
	for id := range c.pending.all {
		g.charge(g.pending.remove(id))
	}
	g.charge(g.consumers.remove(name(c.name)) - c.size)
}
