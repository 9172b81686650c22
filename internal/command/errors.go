package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seawall/seawall/internal/errs"
)

// Error is an error reply in Redis's words, beginning with its code.
type Error string

func (e Error) Error() string { return string(e) }

// The errors that the server's own commands have too.
const (
	ErrSyntax     Error = "ERR syntax error"
	ErrNotInteger Error = "ERR value is not an integer or out of range"
)

const (
	errNotFloat  Error = "ERR value is not a valid float"
	errNoSuchKey Error = "ERR no such key"
	errWrongType Error = "WRONGTYPE Operation against a key holding the wrong kind of value"

	errNotPositive Error = "ERR value is out of range, must be positive"
)

// Errorf formats an error reply.
func Errorf(format string, args ...any) Error { return Error(fmt.Sprintf(format, args...)) }

func errArity(name string) Error {
	return Errorf("ERR wrong number of arguments for '%s' command", name)
}

// ErrSubcommand is for a subcommand whose arguments are too many or of the wrong form.
func ErrSubcommand(args []string) Error {
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], strings.ToUpper(args[0]))
}

// CString returns s up to its first zero byte, which is all that Redis prints of an argument.
func CString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

// A message is what Redis says for an error of the typed API.
type message struct {
	cause error
	text  Error
}

var commonMessages = []message{
	{errs.ErrWrongType, errWrongType},
	{errs.ErrNotFound, errNoSuchKey},
	{errs.ErrNotInteger, ErrNotInteger},
	{errs.ErrNotFloat, errNotFloat},
	{errs.ErrOverflow, "ERR increment or decrement would overflow"},
	{errs.ErrNegation, "ERR decrement would overflow"},
	{errs.ErrNotFinite, "ERR increment would produce NaN or Infinity"},
	{errs.ErrOutOfMemory, "OOM command not allowed when used memory > 'maxmemory'."},
}

// MessageFor returns the text of the reply for an error of the command.
func (c *Command) MessageFor(err error) string {
	if text, ok := errors.AsType[Error](err); ok {
		return string(text)
	}
	for _, messages := range [...][]message{c.messages, commonMessages} {
		for _, m := range messages {
			if errors.Is(err, m.cause) {
				return string(m.text)
			}
		}
	}
	return "ERR " + strings.TrimPrefix(err.Error(), "seawall: ")
}

// reword returns text in the place of an error that has this cause.
func reword(err, cause error, text Error) error {
	if err != nil && errors.Is(err, cause) {
		return text
	}
	return err
}

// missing reports whether err is ErrNotFound.
func missing(err error) bool { return err != nil && errors.Is(err, errs.ErrNotFound) }
