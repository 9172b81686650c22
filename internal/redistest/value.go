package redistest

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Kind is the byte that begins a reply.
type Kind byte

// The kinds of reply.
const (
	Simple   Kind = '+'
	Error    Kind = '-'
	Int      Kind = ':'
	Bulk     Kind = '$'
	Array    Kind = '*'
	Null     Kind = '_'
	Double   Kind = ','
	Map      Kind = '%'
	Set      Kind = '~'
	Push     Kind = '>'
	Verbatim Kind = '='
)

// Value is a reply in RESP2 or RESP3.
type Value struct {
	Kind  Kind
	Text  string  // of anything but an aggregate; for a null of RESP2, the kind that is absent
	Elems []Value // of an aggregate; a map's keys and values alternate
}

// Read reads one reply.
func Read(r *bufio.Reader) (Value, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return Value{}, err
	}
	line, ok := strings.CutSuffix(line, "\r\n")
	if !ok || line == "" {
		return Value{}, fmt.Errorf("malformed line %q", line)
	}
	v := Value{Kind: Kind(line[0])}
	if !slices.Contains([]Kind{Bulk, Verbatim, Array, Map, Set, Push}, v.Kind) {
		v.Text = line[1:]
		return v, nil
	}
	n, err := strconv.Atoi(line[1:])
	switch {
	case err != nil:
		return Value{}, err
	case n < 0:
		return Value{Kind: Null, Text: line[:1]}, nil
	case v.Kind == Bulk || v.Kind == Verbatim:
		text := make([]byte, n+len("\r\n"))
		_, err := io.ReadFull(r, text)
		v.Text = string(text[:n])
		return v, err
	case v.Kind == Map:
		n *= 2
	}
	v.Elems = make([]Value, n)
	for i := range v.Elems {
		if v.Elems[i], err = Read(r); err != nil {
			return Value{}, err
		}
	}
	return v, nil
}

// Equal reports whether two replies are the same in every byte.
func (v Value) Equal(other Value) bool {
	return v.Kind == other.Kind && v.Text == other.Text && slices.EqualFunc(v.Elems, other.Elems, Value.Equal)
}

// Int returns Text as a number, or 0 if it is none.
func (v Value) Int() int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

// Strings returns the texts in v, however deep, in order.
func (v Value) Strings() []string {
	if v.Elems == nil {
		return []string{v.Text}
	}
	all := make([]string, 0, len(v.Elems))
	for _, e := range v.Elems {
		all = append(all, e.Strings()...)
	}
	return all
}

// Sorted returns v with its elements in order, taken in groups of so many.
func (v Value) Sorted(group int) Value {
	if len(v.Elems) > 0 {
		v.Elems = slices.Concat(slices.SortedFunc(slices.Chunk(v.Elems, group), compareAll)...)
	}
	return v
}

func compareAll(a, b []Value) int {
	return slices.CompareFunc(a, b, func(a, b Value) int {
		if order := strings.Compare(a.Text, b.Text); order != 0 {
			return order
		}
		return compareAll(a.Elems, b.Elems)
	})
}

func (v Value) String() string {
	if v.Elems != nil {
		return fmt.Sprintf("%c%v", v.Kind, v.Elems)
	}
	return fmt.Sprintf("%c%q", v.Kind, v.Text)
}
