package resp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/glob"
)

func (s *Server) commandCommands() []command.Command {
	return []command.Command{{Name: "command", Arity: -1, Run: s.commandInfo, Subcommands: []command.Command{
		{Name: "command|count", Arity: 2, Run: s.commandCount},
		{Name: "command|info", Arity: -2, Run: s.commandInfo},
		{Name: "command|list", Arity: -2, Run: s.commandList},
		{Name: "command|docs", Arity: -2, Run: s.commandDocs},
		{Name: "command|getkeys", Arity: -3, Run: s.commandGetKeys},
		{Name: "command|help", Arity: 2, Run: command.Help(
			"COUNT: the number of commands.",
			"INFO [<name> ...]: the arity, flags and key positions of these commands, or of all.",
			"LIST [FILTERBY PATTERN|ACLCAT|MODULE <value>]: the names of commands and subcommands.",
			"DOCS [<name> ...]: a line about each of these commands, or about all.",
			"GETKEYS <command> [<argument> ...]: the keys among the arguments.")},
	}}}
}

// everyCommand yields the commands and their subcommands.
func (s *Server) everyCommand(yield func(*command.Command) bool) {
	for _, cmd := range pointers(s.table.Commands()) {
		for _, each := range append(pointers(cmd.Subcommands), cmd) {
			if !yield(each) {
				return
			}
		}
	}
}

func pointers(commands []command.Command) (all []*command.Command) {
	for i := range commands {
		all = append(all, &commands[i])
	}
	return all
}

// chosen returns the commands that args name after the subcommand, with nil for an unknown name, or else all.
func (s *Server) chosen(args []string) (commands []*command.Command) {
	if len(args) <= 2 {
		return pointers(s.table.Commands())
	}
	for _, name := range args[2:] {
		cmd := s.table.Named(strings.SplitN(name, "|", 2))
		if cmd != nil && !strings.EqualFold(cmd.Name, name) {
			cmd = nil
		}
		commands = append(commands, cmd)
	}
	return commands
}

func (s *Server) commandCount(call *command.Call) error {
	call.Reply.Int(int64(len(s.table.Commands())))
	return nil
}

func (s *Server) commandInfo(call *command.Call) error {
	writeInfo(&call.Reply, s.chosen(call.Args))
	return nil
}

func writeInfo(r *command.Reply, commands []*command.Command) {
	words := func(words []string) {
		r.Set(len(words))
		for _, word := range words {
			r.Simple(word)
		}
	}
	r.Array(len(commands))
	for _, cmd := range commands {
		if r.Overflow {
			return
		}
		if cmd == nil {
			r.Null()
			continue
		}
		r.Array(10)
		r.Bulk(cmd.Name)
		r.Int(int64(cmd.Arity))
		words(flagNames(cmd))
		for _, position := range [...]int{cmd.Keys.First, cmd.Keys.Last, cmd.Keys.Step} {
			r.Int(int64(position))
		}
		words(categories(cmd))
		words(nil) // tips
		words(nil) // key specifications
		writeInfo(r, pointers(cmd.Subcommands))
	}
}

func flagNames(cmd *command.Command) []string {
	has := func(f command.Flags) bool { return cmd.Flags&f != 0 }
	return raised([]flag{
		{"write", has(command.Write)}, {"readonly", has(command.ReadOnly)}, {"denyoom", has(command.DenyOOM)},
		{"pubsub", has(command.PubSub)}, {"noscript", has(command.NoScript)}, {"blocking", has(command.Blocking)},
		{"fast", has(command.Fast)}, {"no_auth", has(command.NoAuth)}, {"no_multi", has(command.NoMulti)},
		{"movablekeys", cmd.FindKeys != nil && !has(command.PubSub)}, {"allow_busy", has(command.AllowBusy)},
	})
}

// categories returns those of Redis's that follow from the flags.
func categories(cmd *command.Command) []string {
	has := func(f command.Flags) bool { return cmd.Flags&f != 0 }
	return raised([]flag{
		{"@read", has(command.ReadOnly) && !isScripting(cmd)}, {"@write", has(command.Write)}, {"@pubsub", has(command.PubSub)},
		{"@fast", has(command.Fast)}, {"@slow", !has(command.Fast)}, {"@blocking", has(command.Blocking)}, {"@scripting", isScripting(cmd)},
	})
}

func (s *Server) commandList(call *command.Call) error {
	args, by, value := call.Args, "pattern", "*"
	if len(args) == 5 && strings.EqualFold(args[2], "filterby") {
		by, value = strings.ToLower(args[3]), strings.ToLower(args[4])
	} else if len(args) > 2 {
		return command.ErrSyntax
	}
	if by != "pattern" && by != "aclcat" && by != "module" {
		return command.ErrSyntax
	}
	var names []string
	for cmd := range s.everyCommand {
		if by == "pattern" && glob.Match(value, cmd.Name) ||
			by == "aclcat" && slices.ContainsFunc(categories(cmd), func(name string) bool { return name[1:] == value }) {
			names = append(names, cmd.Name)
		}
	}
	call.Reply.Strings(names)
	return nil
}

func (s *Server) commandDocs(call *command.Call) error {
	writeDocs(&call.Reply, slices.DeleteFunc(s.chosen(call.Args), func(cmd *command.Command) bool { return cmd == nil }))
	return nil
}

// writeDocs writes the fields without which redis-cli has no help or completion.
func writeDocs(r *command.Reply, commands []*command.Command) {
	r.Map(len(commands))
	for _, cmd := range commands {
		if r.Bulk(cmd.Name); r.Overflow {
			return
		}
		r.Map(2 + min(len(cmd.Subcommands), 1))
		r.Bulk("summary")
		r.Bulk(fmt.Sprintf("See https://redis.io/commands/%s/", strings.Replace(cmd.Name, "|", "-", 1)))
		r.Bulk("group")
		r.Bulk("generic")
		if len(cmd.Subcommands) > 0 {
			r.Bulk("subcommands")
			writeDocs(r, pointers(cmd.Subcommands))
		}
	}
}

func (s *Server) commandGetKeys(call *command.Call) error {
	args := call.Args[2:]
	cmd := s.table.Named(args)
	if cmd == nil {
		return command.Error("ERR Invalid command specified")
	}
	if cmd.Keys.First == 0 && cmd.FindKeys == nil || cmd.Flags&command.PubSub != 0 {
		return command.Error("ERR The command has no key arguments")
	}
	if _, err := s.table.Find(args); err != nil {
		return command.Error("ERR Invalid number of arguments specified for command")
	}
	keys := cmd.KeysOf(args)
	if len(keys) == 0 && !isScripting(cmd) {
		return command.Error("ERR Invalid arguments specified for command")
	}
	call.Reply.Strings(keys)
	return nil
}
