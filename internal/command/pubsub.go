package command

import "github.com/seawall/seawall/types"

// The commands that subscribe belong to a connection, and so to the server.
var pubsubCommands = []Command{
	{Name: "publish", Arity: 3, Flags: PubSub | Fast, Run: func(c *Call) error {
		return c.replyInt(c.DB.Publish(c.Args[1], c.Args[2]))
	}},
	{Name: "spublish", Arity: 3, Flags: PubSub | Fast, Keys: oneKey, FindKeys: NoKeys, Run: func(c *Call) error {
		return c.replyInt(c.DB.SPublish(c.Args[1], c.Args[2]))
	}},
	{Name: "pubsub", Arity: -2, Subcommands: []Command{
		{Name: "pubsub|channels", Arity: -2, Flags: PubSub, Run: pubsubChannels(types.Commands.PubSubChannels)},
		{Name: "pubsub|shardchannels", Arity: -2, Flags: PubSub, Run: pubsubChannels(types.Commands.PubSubShardChannels)},
		{Name: "pubsub|numsub", Arity: -2, Flags: PubSub, Run: pubsubNumSub(types.Commands.PubSubNumSub)},
		{Name: "pubsub|shardnumsub", Arity: -2, Flags: PubSub, Run: pubsubNumSub(types.Commands.PubSubShardNumSub)},
		{Name: "pubsub|numpat", Arity: 2, Flags: PubSub, Run: func(c *Call) error { return c.replyInt(c.DB.PubSubNumPat()) }},
		{Name: "pubsub|help", Arity: 2, Run: Help(
			"CHANNELS [<pattern>]: the channels that have a subscriber.",
			"NUMPAT: how many patterns have a subscriber.",
			"NUMSUB [<channel> ...]: how many subscribers each channel has, without those of patterns.",
			"SHARDCHANNELS [<pattern>]: CHANNELS for shard channels.",
			"SHARDNUMSUB [<channel> ...]: NUMSUB for shard channels.")},
	}},
}

// NoKeys is the FindKeys for a shard channel, which Redis lists as a key only so that a cluster can route it.
func NoKeys([]string) []string { return nil }

func pubsubChannels(list func(types.Commands, string) ([]string, error)) func(*Call) error {
	return func(c *Call) error {
		switch len(c.Args) {
		case 2:
			return c.replyStrings(list(c.DB, "*"))
		case 3:
			return c.replyStrings(list(c.DB, c.Args[2]))
		}
		return ErrSubcommand(c.Args)
	}
}

func pubsubNumSub(count func(types.Commands, ...string) (map[string]int64, error)) func(*Call) error {
	return func(c *Call) error {
		channels := c.Args[2:]
		counts, err := count(c.DB, channels...)
		c.Reply.Array(2 * len(channels))
		for _, channel := range channels {
			c.Reply.Bulk(channel)
			c.Reply.Int(counts[channel])
		}
		return err
	}
}
