// Package pubsub routes published messages to the queues of their subscribers.
package pubsub

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/internal/glob"
)

// Kind is a namespace of things to subscribe to.
type Kind uint8

// The kinds. Patterns match Channel names only.
const (
	Channel Kind = iota
	Pattern
	Shard
	kinds
)

// Redis's words for what a subscriber receives, by Kind.
var (
	delivered = [kinds]string{"message", "pmessage", "smessage"}
	added     = [kinds]string{"subscribe", "psubscribe", "ssubscribe"}
	dropped   = [kinds]string{"unsubscribe", "punsubscribe", "sunsubscribe"}
)

// Message is the shape of types.Message.
type Message struct {
	Kind, Channel, Pattern, Payload string
	Count                           int64
}

func (m *Message) size() int64 {
	return int64(unsafe.Sizeof(*m)) + int64(len(m.Channel)) + int64(len(m.Pattern)) + int64(len(m.Payload))
}

type audience map[*Subscriber]struct{}

// Broker is the channels of one cache. Its zero value is ready. One lock covers every delivery and every change of a
// subscription, which gives all subscribers the same order. It comes after any shard's.
type Broker struct {
	mu     sync.Mutex
	topics [kinds]map[string]audience
	active atomic.Bool // there is a topic
}

// each calls visit for the audiences of a message to a Channel or Shard channel, under the lock.
func (b *Broker) each(kind Kind, channel string, visit func(via Kind, pattern string, to audience)) {
	if !b.active.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if to := b.topics[kind][channel]; to != nil {
		visit(kind, "", to)
	}
	if kind == Channel {
		for pattern, to := range b.topics[Pattern] {
			if glob.Match(pattern, channel) {
				visit(Pattern, pattern, to)
			}
		}
	}
}

// Publish queues a message for its subscribers, and returns how many copies were taken.
func (b *Broker) Publish(kind Kind, channel, payload string) (n int64) {
	var m Message
	b.each(kind, channel, func(via Kind, pattern string, to audience) {
		if m.Kind == "" { // a slice of a larger string would hold more than the backlog counts
			m.Channel, m.Payload = strings.Clone(channel), strings.Clone(payload)
		}
		m.Kind, m.Pattern = delivered[via], pattern
		for s := range to {
			if s.send(m) {
				n++
			}
		}
	})
	return n
}

// Reach returns how many copies Publish would send.
func (b *Broker) Reach(kind Kind, channel string) (n int64) {
	b.each(kind, channel, func(_ Kind, _ string, to audience) { n += int64(len(to)) })
	return n
}

// Names returns, sorted, the names of a kind that have a subscriber and match pattern.
func (b *Broker) Names(kind Kind, pattern string) []string {
	b.mu.Lock()
	names := slices.Collect(maps.Keys(b.topics[kind]))
	b.mu.Unlock()
	names = slices.DeleteFunc(names, func(name string) bool { return !glob.Match(pattern, name) })
	slices.Sort(names)
	return names
}

// Len returns the number of names of a kind that have a subscriber.
func (b *Broker) Len(kind Kind) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(len(b.topics[kind]))
}

// Subscribers returns the number of subscribers of each name.
func (b *Broker) Subscribers(kind Kind, names []string) map[string]int64 {
	counts := make(map[string]int64, len(names))
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range names {
		counts[name] = int64(len(b.topics[kind][name]))
	}
	return counts
}

func (b *Broker) link(s *Subscriber, kind Kind, name string) {
	if b.topics[kind] == nil {
		b.topics[kind] = map[string]audience{}
		b.active.Store(true)
	}
	if b.topics[kind][name] == nil {
		b.topics[kind][name] = audience{}
	}
	if s.names[kind] == nil {
		s.names[kind] = map[string]struct{}{}
	}
	b.topics[kind][name][s], s.names[kind][name] = struct{}{}, struct{}{}
}

func (b *Broker) unlink(s *Subscriber, kind Kind, name string) {
	delete(s.names[kind], name)
	to := b.topics[kind][name]
	if delete(to, s); len(to) > 0 {
		return
	}
	if delete(b.topics[kind], name); len(b.topics[kind]) == 0 {
		b.topics[kind] = nil // a map never shrinks
		b.active.Store(len(b.topics[Channel])+len(b.topics[Pattern])+len(b.topics[Shard]) > 0)
	}
}
