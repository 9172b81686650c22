package types

import (
	"context"
	"iter"

	"github.com/seawall/seawall/internal/feed"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/pubsub"
)

// Feeds has the calls that open a queue of messages or events. A seawall.Cache embeds it, and a transaction does not.
type Feeds keyspace.Handle

// Backlog is how far a receiver may fall behind. Past either limit its queue takes no more, and ends with ErrBacklog
// after what it holds. A queue's memory is not part of MaxMemory.
type Backlog struct {
	// Count limits the messages or events that wait. The default is 1,048,576.
	Count int
	// Bytes limits the memory they take, but one alone may have any size. The default is 64 MiB.
	Bytes int64
}

// Message is what a [Subscription] receives.
type Message struct {
	// Kind is Redis's word: "message", "pmessage" or "smessage". A confirmation has "subscribe" or "unsubscribe", with
	// the same prefixes.
	Kind string
	// Channel is where the message was published, or the channel or pattern that is confirmed.
	Channel string
	// Pattern is the one that matched, in a "pmessage".
	Pattern string
	Payload string
	// Count is, in a confirmation, how many channels and patterns the subscription now has, or how many shard channels.
	Count int64
}

// SubscriptionOptions are a [Subscription]'s settings. The zero value is what [Feeds.Subscribe] uses.
type SubscriptionOptions struct {
	Backlog Backlog
	// Confirm queues a confirmation for each name that is added or dropped, between the messages from before and after.
	Confirm bool
}

// Subscription is a queue of the messages of some channels and patterns. All subscriptions see messages in one order.
// It is safe for concurrent use, and its owner must Close it.
//
// A change is in force when its method returns. Adding a name twice or dropping an unknown one does nothing. Once the
// queue has ended, a change returns the cause.
type Subscription pubsub.Subscriber

// NewSubscription returns a subscription to nothing yet.
func (f Feeds) NewSubscription(options SubscriptionOptions) (*Subscription, error) {
	h := keyspace.Handle(f)
	broker, err := h.Broker()
	if err != nil {
		return nil, err
	}
	queue, err := feed.New[pubsub.Message](h.Store(), feed.Backlog(options.Backlog))
	if err != nil {
		return nil, err
	}
	return (*Subscription)(broker.NewSubscriber(queue, options.Confirm)), nil
}

// Subscribe returns a subscription to channels.
func (f Feeds) Subscribe(channels ...string) (*Subscription, error) {
	return f.subscribe(pubsub.Channel, channels)
}

// PSubscribe returns a subscription to the channels that match patterns, which are as in [Commands.Keys]. A message
// comes once for each pattern that matches.
func (f Feeds) PSubscribe(patterns ...string) (*Subscription, error) {
	return f.subscribe(pubsub.Pattern, patterns)
}

// SSubscribe returns a subscription to shard channels.
func (f Feeds) SSubscribe(channels ...string) (*Subscription, error) {
	return f.subscribe(pubsub.Shard, channels)
}

func (f Feeds) subscribe(kind pubsub.Kind, names []string) (*Subscription, error) {
	s, err := f.NewSubscription(SubscriptionOptions{})
	if err != nil {
		return nil, err
	}
	if err := s.inner().Add(kind, names); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Subscription) inner() *pubsub.Subscriber { return (*pubsub.Subscriber)(s) }

// Subscribe adds channels.
func (s *Subscription) Subscribe(channels ...string) error {
	return s.inner().Add(pubsub.Channel, channels)
}

// PSubscribe adds patterns.
func (s *Subscription) PSubscribe(patterns ...string) error {
	return s.inner().Add(pubsub.Pattern, patterns)
}

// SSubscribe adds shard channels.
func (s *Subscription) SSubscribe(channels ...string) error {
	return s.inner().Add(pubsub.Shard, channels)
}

// Unsubscribe drops channels, or all of them if none is named. Their messages that are queued already stay.
func (s *Subscription) Unsubscribe(channels ...string) error {
	return s.inner().Drop(pubsub.Channel, channels)
}

// PUnsubscribe is [Subscription.Unsubscribe] for patterns.
func (s *Subscription) PUnsubscribe(patterns ...string) error {
	return s.inner().Drop(pubsub.Pattern, patterns)
}

// SUnsubscribe is [Subscription.Unsubscribe] for shard channels.
func (s *Subscription) SUnsubscribe(channels ...string) error {
	return s.inner().Drop(pubsub.Shard, channels)
}

// Counts returns how many names of each kind the subscription has.
func (s *Subscription) Counts() (channels, patterns, shardChannels int64) { return s.inner().Counts() }

// Receive waits for the next message. With ctx's error it has taken nothing. Once the queue has ended and is empty, it
// returns ErrBacklog if messages were lost from there on, or else ErrClosed.
func (s *Subscription) Receive(ctx context.Context) (Message, error) {
	m, err := s.inner().Queue().Receive(ctx)
	return Message(m), err
}

// All yields what [Subscription.Receive] returns, up to and with its first error. The loop's body may use the cache.
func (s *Subscription) All(ctx context.Context) iter.Seq2[Message, error] {
	return feed.All(ctx, s.Receive)
}

// Len returns the number of messages that wait to be received.
func (s *Subscription) Len() int { return s.inner().Queue().Len() }

// Close unsubscribes from everything and drops the messages that wait. It returns nil.
func (s *Subscription) Close() error {
	s.inner().Close()
	return nil
}
