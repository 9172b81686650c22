package luavm

import "strings"

// Characters are bytes, classified as in C's default locale.

// byteAt reads s as C would: beyond its ends there are zeros.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= toLower(c) && toLower(c) <= 'f' }

func toLower(c byte) byte {
	if isUpper(c) {
		return c + 'a' - 'A'
	}
	return c
}

func toUpper(c byte) byte {
	if isLower(c) {
		return c - 'a' + 'A'
	}
	return c
}

// inClass reports whether c matches % followed by class.
func inClass(class, c byte) bool {
	var in bool
	switch toLower(class) {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = isLower(c)
	case 'p':
		in = ' ' < c && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = isUpper(c)
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isHex(c)
	case 'z':
		in = c == 0
	default:
		return class == c
	}
	return in != isUpper(class)
}

// inSet reports whether c matches a set, given with its brackets.
func inSet(set string, c byte) bool {
	negated, i, end := set[1] == '^', 1, len(set)-1
	if negated {
		i++
	}
	for i < end {
		in, width := set[i] == c, 1
		if set[i] == '%' {
			in, width = inClass(set[i+1], c), 2
		} else if i+2 < end && set[i+1] == '-' {
			in, width = set[i] <= c && c <= set[i+2], 3
		}
		if in {
			return !negated
		}
		i += width
	}
	return negated
}

// beforeZero returns what C would see of s.
func beforeZero(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}
