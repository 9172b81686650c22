package command_test

var stringGenerators = []generator{
	{name: "get", args: oneKey},
	{name: "append", args: keyAndValue},
	{name: "getrange", args: keyAndRange},
}

func oneKey(g *gen)      { g.add(g.key()) }
func keyAndValue(g *gen) { g.add(g.key(), g.value()) }
func keyAndRange(g *gen) { g.add(g.key(), g.int(), g.int()) }
