package command

import (
	"math"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/types"
)

var sortCommands = []Command{
	{Name: "sort", Arity: -2, Flags: Write | DenyOOM | WholeKeyspace, Keys: oneKey, FindKeys: sortKeys, Run: sortElements},
	{Name: "sort_ro", Arity: -2, Flags: ReadOnly | WholeKeyspace, Keys: oneKey, FindKeys: sortSource, Run: sortElements},
}

var sortMessages = []message{{errs.ErrSortScore, "ERR One or more scores can't be converted into double"}}

func sortSource(args []string) []string { return args[1:2:2] }

// sortKeys returns the source, and the last destination if there is one.
func sortKeys(args []string) []string {
	keys := sortSource(args)
	for i := 2; i+1 < len(args); i++ {
		switch {
		case is(args[i], "limit"):
			i += 2
		case is(args[i], "by"), is(args[i], "get"):
			i++
		case is(args[i], "store"):
			i++
			keys = []string{args[1], args[i]}
		}
	}
	return keys
}

func sortElements(c *Call) error {
	const noSort = "nosort"
	var (
		args     types.SortArgs
		patterns []string
		dst      types.Maybe[string]
	)
	for c.from(2); c.more(); {
		switch {
		case c.option("asc", 0):
			args.Desc = false
		case c.option("desc", 0):
			args.Desc = true
		case c.option("alpha", 0):
			args.Alpha = true
		case c.option("limit", 2):
			offset, count := c.int(c.next()), c.int(c.next())
			if args.Offset, args.Count = max(offset, 0), max(count, 0); count == 0 {
				args.Offset = math.MaxInt64
			}
		case c.command.Flags&Write != 0 && c.option("store", 1):
			dst = types.Maybe[string]{Value: c.next(), OK: true}
		case c.option("by", 1):
			// No later pattern turns sorting back on.
			if by := c.next(); args.By != noSort && strings.Contains(by, "*") {
				args.By = by
			} else {
				args.By = noSort
			}
		case c.option("get", 1):
			patterns = append(patterns, c.next())
		default:
			c.fail(ErrSyntax)
		}
	}
	if c.Script && args.By == noSort {
		// A set has no order to keep, and a script must get the same answer each time.
		if kind, _ := c.DB.Type(c.Args[1]); kind == "set" {
			args.By, args.Alpha = "", true
		}
	}
	switch {
	case c.err != nil:
		return c.err
	case dst.OK:
		return c.replyInt(c.DB.SortStore(c.Args[1], dst.Value, args, patterns...))
	}
	return c.replyMaybes(c.DB.SortGet(c.Args[1], args, patterns...))
}
