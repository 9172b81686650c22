package command

import (
	"math"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/num"
)

// is reports whether arg is word, which is in lower case, in any case of ASCII.
func is(arg, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i := range len(arg) {
		if b := arg[i]; b != word[i] && (b-'A' > 'Z'-'A' || b|0x20 != word[i]) {
			return false
		}
	}
	return true
}

// fail records a bad argument in c.err, unless there was one before.
func (c *Call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// from makes argument i the next one. At first that is argument 1.
func (c *Call) from(i int) { c.rest = c.Args[i:] }

// more reports whether there are arguments left, and none was bad.
func (c *Call) more() bool { return c.err == nil && len(c.rest) > 0 }

// next takes an argument. If there is none, that is a syntax error.
func (c *Call) next() (arg string) {
	if len(c.rest) == 0 {
		c.fail(ErrSyntax)
		return ""
	}
	arg, c.rest = c.rest[0], c.rest[1:]
	return arg
}

// option takes the next argument if it is word, and at least so many values follow it.
func (c *Call) option(word string, values int) bool {
	if len(c.rest) <= values || !is(c.rest[0], word) {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// end returns the first failure. An argument that is left over is a syntax error.
func (c *Call) end() error {
	if c.more() {
		return ErrSyntax
	}
	return c.err
}

// either reads one of two words, and reports whether it is the second.
func (c *Call) either(arg, first, second string) bool {
	if !is(arg, first) && !is(arg, second) {
		c.fail(ErrSyntax)
	}
	return is(arg, second)
}

func (c *Call) int(arg string) int64 { return c.anyIntOr(arg, ErrNotInteger) }

func (c *Call) anyIntOr(arg string, text Error) int64 {
	return c.intOr(arg, math.MinInt64, math.MaxInt64, text)
}

// negatable reads an integer whose sign has a meaning of its own, so that it must have a negative.
func (c *Call) negatable(arg string) int64 {
	n := c.int(arg)
	if n == math.MinInt64 {
		c.fail(Error("ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807"))
	}
	return n
}

// intOr reads an integer from least to most, with one message for anything else.
func (c *Call) intOr(arg string, least, most int64, text Error) int64 {
	n, err := num.ParseInt(arg)
	if err != nil || n < least || n > most {
		c.fail(text)
	}
	return n
}

// count reads an integer that is not negative.
func (c *Call) count(arg string) int64 { return c.intOr(arg, 0, math.MaxInt64, errNotPositive) }

func (c *Call) float(arg string) float64 { return c.floatOr(arg, errNotFloat) }

func (c *Call) floatOr(arg string, text Error) float64 {
	f, err := num.ParseDouble(arg)
	if err != nil {
		c.fail(text)
	}
	return f
}

// cursor reads a scan's cursor as C's strtoul does.
func (c *Call) cursor(arg string) uint64 {
	if arg = CString(arg); arg == "" {
		return 0
	}
	n, ok := parseUnsigned(arg)
	if !ok {
		c.fail(Error("ERR invalid cursor"))
	}
	return n
}

// parseUnsigned reads a number as C's strtoull does, where a negative one wraps around.
func parseUnsigned(s string) (uint64, bool) {
	digits, negative := strings.CutPrefix(s, "-")
	if !negative {
		digits = strings.TrimPrefix(s, "+")
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// scanOptions are those that SCAN and its relatives share, ready for the typed API, where the zero value is no filter.
type scanOptions struct {
	match     string
	count     int64
	onlyEmpty bool // the pattern is "", which only the empty name matches: match lets more through, so use keeps
}

func (o scanOptions) keeps(name string) bool { return !o.onlyEmpty || name == "" }

// scanOptions reads the remaining arguments. other, unless it is nil, takes an option of the command's own.
func (c *Call) scanOptions(other func() bool) (o scanOptions) {
	for c.more() {
		switch {
		case c.option("count", 1):
			if o.count = c.int(c.next()); o.count < 1 {
				c.fail(ErrSyntax)
			}
		case c.option("match", 1):
			o.match = c.next()
			o.onlyEmpty = o.match == ""
		case other == nil || !other():
			c.fail(ErrSyntax)
		}
	}
	return o
}

// countedKeys returns a FindKeys for keys that follow their number, which is argument at. Arguments 1 to fixed are
// keys too.
func countedKeys(fixed, at int) func([]string) []string {
	return func(args []string) []string {
		n, err := num.ParseInt(args[at])
		if err != nil || n < 1 || n >= int64(len(args)-at) {
			return nil
		}
		return append(args[1:1+fixed:1+fixed], args[at+1:][:n]...)
	}
}
