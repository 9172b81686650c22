package resp

import (
	"strings"
	"sync/atomic"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/pubsub"
)

const subscribeFlags = command.PubSub | command.NoScript

var subscribeCommands = []command.Command{
	{Name: "subscribe", Arity: -2, Flags: subscribeFlags, Run: subscribe(pubsub.Channel)},
	{Name: "psubscribe", Arity: -2, Flags: subscribeFlags, Run: subscribe(pubsub.Pattern)},
	{Name: "ssubscribe", Arity: -2, Flags: subscribeFlags, Keys: shardChannels, FindKeys: command.NoKeys, Run: subscribe(pubsub.Shard)},
	{Name: "unsubscribe", Arity: -1, Flags: subscribeFlags, Run: unsubscribe(pubsub.Channel)},
	{Name: "punsubscribe", Arity: -1, Flags: subscribeFlags, Run: unsubscribe(pubsub.Pattern)},
	{Name: "sunsubscribe", Arity: -1, Flags: subscribeFlags, Keys: shardChannels, FindKeys: command.NoKeys, Run: unsubscribe(pubsub.Shard)},
}

// Redis lists shard channels as keys only so that a cluster can route them.
var shardChannels = command.KeyRange{First: 1, Last: -1, Step: 1}

// subscriptions are a client's. Any goroutine may read counts.
type subscriptions struct {
	subscriber *pubsub.Subscriber
	counts     [pubsub.Shard + 1]atomic.Int64 // by kind
}

func (s *subscriptions) count(kind pubsub.Kind) int64 { return s.counts[kind].Load() }

func (s *subscriptions) active() bool {
	return s.count(pubsub.Channel)+s.count(pubsub.Pattern)+s.count(pubsub.Shard) > 0
}

func (s *subscriptions) recount() {
	channels, patterns, shard := s.subscriber.Counts()
	s.counts[pubsub.Channel].Store(channels)
	s.counts[pubsub.Pattern].Store(patterns)
	s.counts[pubsub.Shard].Store(shard)
}

func (s *subscriptions) close() {
	if s.subscriber != nil {
		s.subscriber.Close()
		s.recount()
		s.subscriber = nil
	}
}

// onlyListens reports whether the client could not tell a reply from a message, and so may send few commands.
func (c *conn) onlyListens() bool {
	return c.subscriptions.subscriber != nil && !c.call.Reply.RESP3 && c.subscriptions.active()
}

func allowedWhileSubscribed(cmd *command.Command) bool {
	return strings.HasSuffix(cmd.Name, "subscribe") || cmd.Name == "ping" || cmd.Name == "quit" || cmd.Name == "reset"
}

// pong is PING's reply in the shape of a message.
func (c *conn) pong(args []string) {
	c.call.Reply.Strings([]string{"pong", strings.Join(args[1:], "")})
}

func subscribe(kind pubsub.Kind) func(*command.Call) error {
	return onConn(func(c *conn, args []string) error {
		s := &c.subscriptions
		defer s.recount()
		return c.subscriber().Add(kind, args[1:])
	})
}

func unsubscribe(kind pubsub.Kind) func(*command.Call) error {
	return onConn(func(c *conn, args []string) error {
		s := &c.subscriptions
		if len(args) > 1 || s.count(kind) > 0 {
			defer s.recount()
			return c.subscriber().Drop(kind, args[1:])
		}
		var others int64
		if kind != pubsub.Shard {
			others = s.count(pubsub.Channel) + s.count(pubsub.Pattern)
		}
		c.confirm(strings.ToLower(args[0]), nil, others)
		return nil
	})
}

func (c *conn) subscriber() *pubsub.Subscriber {
	if c.subscriptions.subscriber == nil {
		c.subscriptions.subscriber = c.server.broker.NewSubscriber((*messageSink)(c), true)
	}
	return c.subscriptions.subscriber
}

// confirm writes that a name was added or dropped, after the messages that came before that.
func (c *conn) confirm(word string, name *string, count int64) {
	c.collectPushes()
	r := &c.call.Reply
	r.Push(3)
	if r.Bulk(word); name == nil {
		r.Null()
	} else {
		r.Bulk(*name)
	}
	r.Int(count)
	c.confirmed = !c.multi.running
}

// A messageSink is a connection as the broker sees it. Confirmations come on the connection's own goroutine.
type messageSink conn

func (s *messageSink) Push(m pubsub.Message, _ int64) bool {
	c := (*conn)(s)
	if !strings.HasSuffix(m.Kind, "message") {
		c.confirm(m.Kind, &m.Channel, m.Count)
		return true
	}
	return c.push(func(r *command.Reply) {
		if m.Kind == "pmessage" {
			r.Push(4)
			r.Bulks(m.Kind, m.Pattern, m.Channel, m.Payload)
		} else {
			r.Push(3)
			r.Bulks(m.Kind, m.Channel, m.Payload)
		}
	})
}

func (s *messageSink) Err() error { return s.life.Err() }

// Close leaves the connection open: it goes on after RESET.
func (*messageSink) Close() {}
