package scripting

import (
	"strconv"
	"strings"
)

// A Token is a reply that has no elements, or the beginning of one that has.
type Token struct {
	Kind byte   // its first byte in RESP; every null has '_'
	Text string // of a reply without elements
	Len  int    // of an aggregate: its elements, or a map's pairs
}

// CutToken returns the first token of replies that this program wrote, and what follows it.
func CutToken(replies string) (t Token, rest string) {
	end := strings.IndexByte(replies, '\r')
	t.Kind, t.Text, rest = replies[0], replies[1:end], replies[end+2:]
	switch t.Kind {
	case '$', '=', '*', '%', '~':
		switch n, _ := strconv.Atoi(t.Text); {
		case n < 0:
			t = Token{Kind: '_'}
		case t.Kind == '$' || t.Kind == '=':
			t.Text, rest = rest[:n], rest[n+2:]
		default:
			t.Text, t.Len = "", n
		}
	}
	return t, rest
}
