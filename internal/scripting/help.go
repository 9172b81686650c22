package scripting

import (
	"strings"

	"github.com/seawall/seawall/internal/command"
)

const scriptHelp = `SCRIPT <subcommand> [<arg> [value] [opt] ...]. Subcommands are:
EXISTS <sha1> [<sha1> ...]
    Tell which of these scripts are cached.
FLUSH [ASYNC|SYNC]
    Forget every cached script.
KILL
    Stop the running script and undo its writes.
LOAD <script>
    Cache a script and return its SHA-1, without running it.`

const functionHelp = `FUNCTION <subcommand> [<arg> [value] [opt] ...]. Subcommands are:
LOAD [REPLACE] <code>
    Add a library, whose first line is "#!lua name=<name>".
DELETE <name>
    Remove a library.
LIST [LIBRARYNAME <pattern>] [WITHCODE]
    Describe the libraries and their functions.
STATS
    Describe the running function, and count the libraries.
KILL
    Stop the running function and undo its writes.
FLUSH [ASYNC|SYNC]
    Remove every library.
DUMP
    Return every library as one payload.
RESTORE <payload> [FLUSH|APPEND|REPLACE]
    Add the libraries of a payload. APPEND, the default, fails if one exists.`

func help(text string) func(*command.Call) error {
	return func(c *command.Call) error {
		lines := append(strings.Split(text, "\n"), "HELP", "    Print this help.")
		c.Reply.Array(len(lines))
		for _, line := range lines {
			c.Reply.Simple(line)
		}
		return nil
	}
}
