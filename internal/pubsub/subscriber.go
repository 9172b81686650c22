package pubsub

import (
	"maps"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/feed"
)

// Sink takes a subscriber's messages, as a feed.Queue does. It is called under the broker's lock, and never waits.
type Sink interface {
	Push(m Message, size int64) bool
	Err() error
	Close()
}

// Subscriber is a queue and the names that fill it.
type Subscriber struct {
	broker  *Broker
	queue   Sink
	confirm bool
	names   [kinds]map[string]struct{} // under the broker's lock
}

// NewSubscriber returns a subscriber to nothing yet. With confirm, each name added or dropped is also told in the queue.
func (b *Broker) NewSubscriber(queue Sink, confirm bool) *Subscriber {
	return &Subscriber{broker: b, queue: queue, confirm: confirm}
}

// Queue returns where the messages wait, for a subscriber whose Sink is a queue.
func (s *Subscriber) Queue() *feed.Queue[Message] { return s.queue.(*feed.Queue[Message]) }

// send queues a message. A subscriber that cannot take it loses all its subscriptions.
func (s *Subscriber) send(m Message) bool {
	ok := s.queue.Push(m, m.size())
	if !ok {
		s.leave()
	}
	return ok
}

func (s *Subscriber) leave() {
	for kind := range kinds {
		for name := range s.names[kind] {
			s.broker.unlink(s, kind, name)
		}
	}
}

// Add subscribes to names. It fails if the queue has ended.
func (s *Subscriber) Add(kind Kind, names []string) error {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	return s.change(kind, names, added[kind], s.broker.link)
}

// Drop unsubscribes from names, or from all of the kind if there are none. It fails if the queue has ended.
func (s *Subscriber) Drop(kind Kind, names []string) error {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(s.names[kind]))
	}
	return s.change(kind, names, dropped[kind], s.broker.unlink)
}

func (s *Subscriber) change(kind Kind, names []string, word string, apply func(*Subscriber, Kind, string)) error {
	if err := s.queue.Err(); err != nil {
		return err
	}
	for _, name := range names {
		name = strings.Clone(name)
		apply(s, kind, name)
		count := len(s.names[Shard])
		if kind != Shard {
			count = len(s.names[Channel]) + len(s.names[Pattern])
		}
		if s.confirm && !s.send(Message{Kind: word, Channel: name, Count: int64(count)}) {
			return s.queue.Err()
		}
	}
	return nil
}

// Counts returns how many names of each kind it is subscribed to.
func (s *Subscriber) Counts() (channels, patterns, shard int64) {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	return int64(len(s.names[Channel])), int64(len(s.names[Pattern])), int64(len(s.names[Shard]))
}

// Close drops its subscriptions and what is queued.
func (s *Subscriber) Close() {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	s.leave()
	s.queue.Close()
}
