package command

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Flags describe a command to whatever runs it.
type Flags uint32

// The flags. All but the last two are Redis's.
const (
	Write         Flags = 1 << iota // may change a key
	ReadOnly                        // reads keys and changes none
	DenyOOM                         // may take more memory
	Fast                            // takes constant or logarithmic time
	Blocking                        // may wait
	PubSub                          // is about channels
	NoScript                        // a script may not call it
	AllowBusy                       // runs while a slow script holds the keys
	NoAuth                          // is allowed before AUTH
	NoMulti                         // is refused inside MULTI
	WholeKeyspace                   // may use keys that it does not name, so a transaction must hold them all
	Sleeps                          // may wait, but not for a key
)

// KeyRange is where a command's keys are among its arguments, of which its name is number 0. A negative Last counts
// from the end. The zero value is no keys.
type KeyRange struct{ First, Last, Step int }

// End returns the position after the last key among args, which have the command's arity.
func (r KeyRange) End(args []string) int {
	if r.Last < 0 {
		return r.Last + len(args) + 1
	}
	return r.Last + min(r.First, 1)
}

var (
	oneKey        = KeyRange{1, 1, 1}
	twoKeys       = KeyRange{1, 2, 1}
	allKeys       = KeyRange{1, -1, 1}
	subcommandKey = KeyRange{2, 2, 1}
)

// Command is an entry of the table.
type Command struct {
	Name  string // in lower case; a subcommand's is like "xgroup|create"
	Arity int    // the number of arguments with the name, or the negative of their least number
	Flags Flags
	Keys  KeyRange
	// FindKeys is for keys that Keys cannot describe. It returns all the keys, or nil if the arguments are malformed.
	FindKeys    func(args []string) []string
	Subcommands []Command
	Run         func(*Call) error // nil if there are Subcommands

	messages []message // of its family
	index    int
	tail     uint64 // of Name
}

// Index returns a number below [Table.Len] that no other command or subcommand of the table has.
func (c *Command) Index() int { return c.index }

// MayKeepArgs reports whether the command's arguments must never change. Any other command copies what it keeps of them,
// so their bytes may be reused once it has returned, and any transaction that it is in has ended.
func (c *Command) MayKeepArgs() bool { return c.Flags&(Blocking|Sleeps|WholeKeyspace) != 0 }

// KeysOf returns the keys among args, which have the command's arity. The caller must not change the result.
func (c *Command) KeysOf(args []string) []string {
	if c.FindKeys != nil {
		return c.FindKeys(args)
	}
	span := slices.Clip(args[c.Keys.First:c.Keys.End(args)])
	if c.Keys.Step <= 1 {
		return span
	}
	keys := make([]string, 0, len(span))
	for i := 0; i < len(span); i += c.Keys.Step {
		keys = append(keys, span[i])
	}
	return keys
}

// Table finds commands by name. It never changes, and is safe for concurrent use.
type Table struct {
	commands []*Command
	slots    [1024]*Command // open addressing, mostly empty
	len      int
}

// NewTable returns the table of the data commands, and of any extra ones.
func NewTable(extra ...Command) *Table {
	if len(extra) == 0 {
		return dataTable()
	}
	t := *dataTable()
	t.add(extra, nil)
	for _, c := range t.commands[len(t.commands)-len(extra):] {
		c.Flags |= WholeKeyspace // nothing is known of the keys that it uses
		for i := range c.Subcommands {
			c.Subcommands[i].Flags |= WholeKeyspace
		}
	}
	return &t
}

// dataTable is a constant whose entries all tables share: a test suite may open thousands of servers.
var dataTable = sync.OnceValue(func() *Table {
	t := new(Table)
	t.add(stringCommands, stringMessages)
	t.add(keyCommands, nil)
	t.add(dumpCommands, dumpMessages)
	t.add(connectionCommands, nil)
	t.add(hashCommands, hashMessages)
	t.add(setCommands, nil)
	t.add(listCommands, listMessages)
	t.add(sortCommands, sortMessages)
	t.add(zsetCommands, zsetMessages)
	t.add(geoCommands, geoMessages)
	t.add(hllCommands, hllMessages)
	t.add(bitmapCommands, bitmapMessages)
	t.add(streamCommands, streamMessages)
	t.add(pubsubCommands, nil)
	return t
})

// Len returns the number of commands and subcommands.
func (t *Table) Len() int { return t.len }

func (t *Table) add(commands []Command, messages []message) {
	number := func(c *Command) {
		c.messages, c.index = messages, t.len
		t.len++
	}
	commands = slices.Clone(commands)
	t.commands = slices.Grow(slices.Clip(t.commands), len(commands))
	for i := range commands {
		c := &commands[i]
		number(c)
		c.Subcommands = slices.Clone(c.Subcommands)
		for j := range c.Subcommands {
			number(&c.Subcommands[j])
		}
		c.tail = tailOf(c.Name)
		t.commands, *t.slot(c.Name) = append(t.commands, c), c
	}
}

// tailOf returns the last eight bytes of a name in lower case, which for most commands is all of it.
func tailOf(name string) (tail uint64) {
	for i := range len(name) {
		b := uint64(name[i])
		if b-'A' <= 'Z'-'A' {
			b |= 0x20
		}
		tail = tail<<8 | b
	}
	return tail
}

// slot returns where the command of that name is, or would go.
func (t *Table) slot(name string) **Command {
	tail := tailOf(name)
	for i := tail * 0x9e3779b97f4a7c15 >> 54; ; i++ {
		slot := &t.slots[i%uint64(len(t.slots))]
		if c := *slot; c == nil || c.tail == tail && len(c.Name) == len(name) && (len(name) <= 8 || is(name, c.Name)) {
			return slot
		}
	}
}

// Commands returns a copy of every entry. The caller must not change their subcommands.
func (t *Table) Commands() []Command {
	all := make([]Command, len(t.commands))
	for i, c := range t.commands {
		all[i] = *c
	}
	return all
}

// Lookup returns the command of that name, in any case, or nil.
func (t *Table) Lookup(name string) *Command { return *t.slot(name) }

// Named returns the command or subcommand that args, which are not empty, name, whatever their number, or nil.
func (t *Table) Named(args []string) *Command {
	c := t.Lookup(args[0])
	if c == nil || len(c.Subcommands) == 0 || len(args) == 1 {
		return c
	}
	for i := range c.Subcommands {
		if sub := &c.Subcommands[i]; is(args[1], sub.Name[len(c.Name)+1:]) {
			return sub
		}
	}
	return nil
}

// Find returns the command or subcommand that args, which are not empty, call. It fails with an [Error] if there is
// none or the number of arguments is wrong.
func (t *Table) Find(args []string) (*Command, error) {
	c := t.Named(args)
	if c == nil {
		if c = t.Lookup(args[0]); c == nil {
			return nil, errUnknownCommand(args)
		}
		return nil, Errorf("ERR unknown subcommand '%s'. Try %s HELP.", quoted(args[1], maxQuoted), strings.ToUpper(c.Name))
	}
	if len(args) < -c.Arity || c.Arity > 0 && len(args) != c.Arity {
		return nil, errArity(c.Name)
	}
	return c, nil
}

// Do finds and runs the command that args call, and appends its reply to call.Reply. If that is an error, Do also
// returns it.
func (t *Table) Do(call *Call, args []string) error {
	c, err := t.Find(args)
	if err != nil {
		call.Reply.Error(err.Error())
		return err
	}
	return c.Do(call, args)
}

// Do is [Table.Do] for the command that [Table.Find] returned for args.
func (c *Command) Do(call *Call, args []string) error {
	call.Args, call.rest, call.command, call.err, call.start = args, args[1:], c, nil, len(call.Reply.Buf)
	err := c.Run(call)
	call.Args, call.rest = nil, nil // an idle connection does not keep its last arguments alive
	if err != nil {
		call.Reply.Buf = call.Reply.Buf[:call.start]
		call.Reply.Error(c.MessageFor(err))
	}
	return err
}

const maxQuoted = 128

func errUnknownCommand(args []string) error {
	var shown []byte
	for _, arg := range args[1:] {
		if len(shown) >= maxQuoted {
			break
		}
		shown = fmt.Appendf(shown, "'%s' ", quoted(arg, maxQuoted-len(shown)))
	}
	return Errorf("ERR unknown command '%s', with args beginning with: %s", quoted(args[0], maxQuoted), shown)
}

// quoted returns what Redis shows of an argument in a message that has room for limit bytes.
func quoted(arg string, limit int) string { return CString(arg[:min(len(arg), limit)]) }
