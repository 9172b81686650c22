package command_test

var hllGenerators = []generator{
	{name: "pfadd", weight: 12, compare: pfAdded, args: func(g *gen) {
		g.add(g.key())
		g.repeat(0, 3, func() { g.add(g.member()) })
		if g.oneIn(2) { // enough, in a few calls, to leave the sparse form
			g.repeat(1, 1<<g.IntN(11), func() { g.add(g.bytes(1 + g.IntN(20))) })
		}
	}},
	{name: "pfcount", weight: 8, args: hllKeys},
	{name: "pfmerge", weight: 4, args: hllKeys},

	// A HyperLogLog is a string, which anybody can read, spoil or start afresh.
	{name: "get", weight: 8, args: func(g *gen) { g.add(g.key()) }},
	{name: "setrange", args: func(g *gen) { g.add(g.key(), g.between(0, 1<<g.IntN(10)), g.bytes(1)) }},
	{name: "del", weight: 3, args: func(g *gen) { g.add(g.key()) }},
}

func hllKeys(g *gen) { g.repeat(1, 1+g.IntN(4), func() { g.add(g.key()) }) }

// pfAdded drops a corrupt key, in which Redis keeps the elements that came before it noticed.
func pfAdded(p pair, args []string) (got, want value) {
	if got, want = p.both(args...); failed(want) {
		p.both("DEL", args[1])
	}
	return got, want
}
