package command_test

var pubsubGenerators = []generator{
	{name: "publish", args: pubsubMessage},
	{name: "spublish", args: pubsubMessage},
	{name: "pubsub|channels", args: pubsubPatterns},
	{name: "pubsub|shardchannels", args: pubsubPatterns},
	{name: "pubsub|numsub", args: pubsubNames},
	{name: "pubsub|shardnumsub", args: pubsubNames},
	{name: "pubsub|numpat", args: func(*gen) {}},
	{name: "pubsub|help", args: func(*gen) {}, compare: normalized(func(_ []string, v value) value {
		return value{Kind: v.Elems[0].Kind} // the words are our own
	})},
}

func pubsubMessage(g *gen) { g.add(g.member(), g.value()) }

func pubsubPatterns(g *gen) { g.repeat(0, 2, func() { g.add(g.pattern()) }) }

func pubsubNames(g *gen) { g.repeat(0, 4, func() { g.add(g.member()) }) }
