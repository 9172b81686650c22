package resp

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/num"
)

var memoryCommands = []command.Command{{Name: "memory", Arity: -2, Subcommands: []command.Command{
	{Name: "memory|usage", Arity: -3, Flags: command.ReadOnly, Keys: command.KeyRange{First: 2, Last: 2, Step: 1}, Run: memoryUsage},
	{Name: "memory|help", Arity: 2, Run: command.Help(
		"USAGE <key> [SAMPLES <count>]: the bytes that a key and its value take. The figure needs no samples.")},
}}}

func memoryUsage(call *command.Call) error {
	for option := range slices.Chunk(call.Args[3:], 2) {
		if len(option) < 2 || !strings.EqualFold(option[0], "samples") {
			return command.ErrSyntax
		}
		if samples, err := num.ParseInt(option[1]); err != nil {
			return command.ErrNotInteger
		} else if samples < 0 {
			return command.ErrSyntax
		}
	}
	size, err := keyspace.Handle(call.DB).Size(call.Args[2])
	if size == 0 {
		call.Reply.Null()
	} else {
		call.Reply.Int(size)
	}
	return err
}
