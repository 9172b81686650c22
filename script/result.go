package script

import (
	"fmt"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/scripting"
)

// Result is what a script returned, converted as by Redis: a number loses its fraction, true is 1, false is nil, and a
// table is a list up to its first nil. Return a fraction as a string.
//
// An accessor returns ErrNotFound for nil, and ErrWrongType for a list in the place of one value or the other way
// round. For an element that is an error reply, it returns that error.
type Result struct {
	kind     byte // as in RESP
	text     string
	elements *[]Result // a pointer, so that a long list is small
}

// read makes r the first of replies, and returns the others.
func (r *Result) read(replies string) (rest string) {
	var n int
	if r.kind, r.text, n, rest = scripting.CutToken(replies); r.kind == '*' {
		elements := make([]Result, n)
		for i := range elements {
			rest = elements[i].read(rest)
		}
		r.elements = &elements
	}
	return rest
}

var (
	errList    = fmt.Errorf("%w: the script's result is a list", seawall.ErrWrongType)
	errNotList = fmt.Errorf("%w: the script's result is not a list", seawall.ErrWrongType)
)

func (r Result) check(list bool) error {
	switch kind := r.kind; {
	case r.IsNil():
		return seawall.ErrNotFound
	case kind == '-':
		return command.Error(r.text)
	case kind == '*' && !list:
		return errList
	case kind != '*' && list:
		return errNotList
	}
	return nil
}

// IsNil reports whether the script returned nil, false or nothing.
func (r Result) IsNil() bool { return r.kind == '_' || r.kind == 0 }

// Text returns a string, a status such as "OK", or an integer in decimal.
func (r Result) Text() (string, error) {
	if err := r.check(false); err != nil {
		return "", err
	}
	return r.text, nil
}

// Int returns an integer, or a string that holds one. Any other string is ErrInvalid.
func (r Result) Int() (int64, error) {
	if err := r.check(false); err != nil {
		return 0, err
	}
	return num.ParseInt(r.text)
}

// Float returns an integer, or a string that holds a number. Any other string is ErrInvalid.
func (r Result) Float() (float64, error) {
	if err := r.check(false); err != nil {
		return 0, err
	}
	return num.ParseDouble(r.text)
}

// Bool is [Result.Int] for a condition: nil and 0 are false.
func (r Result) Bool() (bool, error) {
	if r.IsNil() {
		return false, nil
	}
	n, err := r.Int()
	return n != 0, err
}

// List returns the elements of a list.
func (r Result) List() ([]Result, error) {
	if err := r.check(true); err != nil {
		return nil, err
	}
	return *r.elements, nil
}
