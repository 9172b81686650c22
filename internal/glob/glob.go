// Package glob matches keys against the patterns of Redis's KEYS and SCAN.
package glob

import "strings"

// Match reports whether pattern matches all of s, byte by byte:
//
//   - * matches any run of bytes and ? any one byte.
//   - [abc], [a-c] and [c-a] match one byte of a set, and [^abc] one byte outside it. A set that is never closed
//     takes the rest of the pattern.
//   - A backslash makes the next byte literal. At the end of the pattern it stands for itself.
//
// As in Redis, the empty string is matched only by "" and "*", not by "**". No pattern is invalid, and the time is at
// most proportional to len(pattern) * len(s).
func Match(pattern, s string) bool {
	if pattern == "*" {
		return true
	}
	if s == "" {
		return pattern == ""
	}
	// Every other term takes exactly one byte, so after a mismatch only the latest star needs to take more.
	afterStar, starEnd := -1, 0
	p := 0
	for i := 0; i < len(s); {
		if p < len(pattern) {
			if pattern[p] == '*' {
				if p++; p == len(pattern) {
					return true
				}
				afterStar, starEnd = p, i
				continue
			}
			if width, ok := matchTerm(pattern[p:], s[i]); ok {
				p += width
				i++
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		starEnd++
		if c := pattern[afterStar]; c != '*' && c != '?' && c != '[' && c != '\\' {
			skip := strings.IndexByte(s[starEnd:], c)
			if skip < 0 {
				return false
			}
			starEnd += skip
		}
		p, i = afterStar, starEnd
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchTerm matches c against the term that starts pattern, and returns that term's width.
func matchTerm(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '[':
		return matchSet(pattern, c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	}
	return 1, pattern[0] == c
}

func matchSet(pattern string, c byte) (width int, ok bool) {
	p := 1
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	found := false
	for p < len(pattern) {
		switch rest := pattern[p:]; {
		case rest[0] == '\\' && len(rest) > 1:
			found = found || rest[1] == c
			p += 2
		case rest[0] == ']':
			return p + 1, found != negated
		case len(rest) > 2 && rest[1] == '-':
			// The far end of a range is any byte, even a bracket. Ends compare as signed, as Redis's do on x86.
			a, b := int8(rest[0]), int8(rest[2])
			found = found || min(a, b) <= int8(c) && int8(c) <= max(a, b)
			p += 3
		default:
			found = found || rest[0] == c
			p++
		}
	}
	return p, found != negated
}
