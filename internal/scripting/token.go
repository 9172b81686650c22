package scripting

import "strings"

// CutToken returns the first of replies that this program wrote, or the beginning of one that has elements, and what
// follows. kind is its first byte in RESP, and '_' for every null. An aggregate has n, its elements or a map's pairs,
// and anything else has text.
func CutToken(replies string) (kind byte, text string, n int, rest string) {
	switch kind = replies[0]; kind {
	case '$', '=', '*', '%', '~':
	default:
		end := strings.IndexByte(replies, '\r')
		return kind, replies[1:end], 0, replies[end+2:]
	}
	if replies[1] == '-' {
		return '_', "", 0, replies[len("$-1\r\n"):]
	}
	end := 1
	for ; replies[end] != '\r'; end++ {
		n = 10*n + int(replies[end]-'0')
	}
	if rest = replies[end+2:]; kind == '$' || kind == '=' {
		return kind, rest[:n], 0, rest[n+2:]
	}
	return kind, "", n, rest
}
