package types

import (
	"strings"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/pubsub"
	"github.com/seawall/seawall/internal/store"
)

// Publish sends a message to the subscribers of channel and of the patterns that match it, and returns their number. It
// never waits for them. In a transaction the message is sent at the commit, and the number is that at the call.
func (c Commands) Publish(channel, message string) (int64, error) {
	return c.publish(pubsub.Channel, channel, message)
}

// SPublish is [Commands.Publish] for a shard channel. Those have their own names, and no pattern matches them.
func (c Commands) SPublish(channel, message string) (int64, error) {
	return c.publish(pubsub.Shard, channel, message)
}

func (c Commands) publish(kind pubsub.Kind, channel, message string) (int64, error) {
	if err := store.CheckSize("message or channel", int64(max(len(channel), len(message)))); err != nil {
		return 0, err
	}
	h := keyspace.Handle(c)
	broker, err := h.Broker()
	if err != nil {
		return 0, err
	}
	if !h.InTx() {
		return broker.Publish(kind, channel, message), nil
	}
	to, payload := strings.Clone(channel), strings.Clone(message) // so that the arguments do not escape
	return broker.Reach(kind, channel), h.AfterCommit(func() { broker.Publish(kind, to, payload) })
}

func askBroker[T any](c Commands, ask func(*pubsub.Broker) T) (answer T, err error) {
	broker, err := keyspace.Handle(c).Broker()
	if err != nil {
		return answer, err
	}
	return ask(broker), nil
}

// PubSubChannels returns, sorted, the channels that have a subscriber and match pattern; "*" matches all. Subscribers
// of patterns do not count.
func (c Commands) PubSubChannels(pattern string) ([]string, error) {
	return askBroker(c, func(b *pubsub.Broker) []string { return b.Names(pubsub.Channel, pattern) })
}

// PubSubShardChannels is [Commands.PubSubChannels] for shard channels.
func (c Commands) PubSubShardChannels(pattern string) ([]string, error) {
	return askBroker(c, func(b *pubsub.Broker) []string { return b.Names(pubsub.Shard, pattern) })
}

// PubSubNumSub returns the number of subscribers of each channel. Subscribers of patterns do not count.
func (c Commands) PubSubNumSub(channels ...string) (map[string]int64, error) {
	return askBroker(c, func(b *pubsub.Broker) map[string]int64 { return b.Subscribers(pubsub.Channel, channels) })
}

// PubSubShardNumSub is [Commands.PubSubNumSub] for shard channels.
func (c Commands) PubSubShardNumSub(channels ...string) (map[string]int64, error) {
	return askBroker(c, func(b *pubsub.Broker) map[string]int64 { return b.Subscribers(pubsub.Shard, channels) })
}

// PubSubNumPat returns the number of different patterns that have a subscriber.
func (c Commands) PubSubNumPat() (int64, error) {
	return askBroker(c, func(b *pubsub.Broker) int64 { return b.Len(pubsub.Pattern) })
}
