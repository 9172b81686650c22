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

const (
	errSyntax     Error = "ERR syntax error"
	errNotInteger Error = "ERR value is not an integer or out of range"
	errNotFloat   Error = "ERR value is not a valid float"
	errNoSuchKey  Error = "ERR no such key"
	errWrongType  Error = "WRONGTYPE Operation against a key holding the wrong kind of value"

	errNotPositive Error = "ERR value is out of range, must be positive"
)

func errorf(format string, args ...any) Error { return Error(fmt.Sprintf(format, args...)) }

func errArity(name string) Error {
	return errorf("ERR wrong number of arguments for '%s' command", name)
}

// cString returns s up to its first zero byte, which is all that Redis prints of an argument.
func cString(s string) string {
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
	{errs.ErrNotInteger, errNotInteger},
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
