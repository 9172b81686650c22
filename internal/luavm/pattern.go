package luavm

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures     = 32
	maxPatternDepth = 5000
	heedEvery       = 1 << 14 // steps of work between looks at the context

	noMatch = -1
	// The ends of captures that have none.
	unfinished   = -1
	positionOnly = -2
)

// meter lets a long computation notice the end of its context.
type meter struct {
	l     *lua.LState
	steps int
}

func (m *meter) work(steps int) {
	if m.steps += steps; m.steps >= heedEvery {
		m.steps = 0
		heed(m.l)
	}
}

type capture struct{ start, end int }

// matcher matches a Lua pattern by backtracking. In its methods s is an index
// into the subject and p one into the pattern.
type matcher struct {
	meter
	subject, pattern string
	captures         []capture
	depth            int
}

func newMatcher(l *lua.LState, subject, pattern string) *matcher {
	return &matcher{meter: meter{l: l}, subject: subject, pattern: beforeZero(pattern)}
}

// anchored removes a leading ^ from the pattern, and reports whether there was one.
func (m *matcher) anchored() (found bool) {
	m.pattern, found = strings.CutPrefix(m.pattern, "^")
	return found
}

// matchAt returns the end of a match that starts at s, or noMatch.
func (m *matcher) matchAt(s int) int {
	m.captures, m.depth = m.captures[:0], 0
	return m.match(s, 0)
}

func (m *matcher) match(s, p int) int {
	if m.depth++; m.depth > maxPatternDepth {
		raise(m.l, "pattern too complex")
	}
	m.work(1)
	for s != noMatch && p < len(m.pattern) {
		s, p = m.step(s, p)
	}
	m.depth--
	return s
}

// step matches the item at p. One that may backtrack matches the rest of the pattern too.
func (m *matcher) step(s, p int) (nextS, nextP int) {
	rest := m.pattern[p:]
	switch {
	case strings.HasPrefix(rest, "()"):
		return m.open(s, p+2, positionOnly), len(m.pattern)
	case rest[0] == '(':
		return m.open(s, p+1, unfinished), len(m.pattern)
	case rest[0] == ')':
		return m.close(s, p+1), len(m.pattern)
	case rest == "$":
		if s < len(m.subject) {
			s = noMatch
		}
		return s, p + 1
	case strings.HasPrefix(rest, "%b"):
		return m.balanced(s, rest[2:]), p + 4
	case strings.HasPrefix(rest, "%f"):
		return m.frontier(s, p+2)
	case len(rest) > 1 && rest[0] == '%' && isDigit(rest[1]):
		return m.backReference(s, int(rest[1])-'1'), p + 2
	}
	class := m.classAt(p)
	if p += len(class); p < len(m.pattern) && strings.IndexByte("?*+-", m.pattern[p]) >= 0 {
		return m.repeat(s, class, m.pattern[p], p+1), len(m.pattern)
	}
	if !m.accepts(class, s) {
		return noMatch, p
	}
	return s + 1, p
}

func (m *matcher) repeat(s int, class string, quantifier byte, p int) int {
	if quantifier == '-' {
		for ; ; s++ {
			if end := m.match(s, p); end != noMatch || !m.accepts(class, s) {
				return end
			}
		}
	}
	last := s
	for (quantifier != '?' || last == s) && m.accepts(class, last) {
		last++
	}
	if quantifier == '+' {
		s++
	}
	for ; last >= s; last-- {
		if end := m.match(last, p); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(s, p, kind int) int {
	if len(m.captures) == maxCaptures {
		raise(m.l, "too many captures")
	}
	m.captures = append(m.captures, capture{s, kind})
	end := m.match(s, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(s, p int) int {
	for i, c := range slices.Backward(m.captures) {
		if c.end == unfinished {
			m.captures[i].end = s
			end := m.match(s, p)
			if end == noMatch {
				m.captures[i].end = unfinished
			}
			return end
		}
	}
	return raise(m.l, "invalid pattern capture")
}

func (m *matcher) balanced(s int, pair string) int {
	if len(pair) < 2 {
		raise(m.l, "unbalanced pattern")
	}
	if s == len(m.subject) || m.subject[s] != pair[0] {
		return noMatch
	}
	for depth := 1; s+1 < len(m.subject); s++ {
		m.work(1)
		switch m.subject[s+1] {
		case pair[1]:
			if depth--; depth == 0 {
				return s + 2
			}
		case pair[0]:
			depth++
		}
	}
	return noMatch
}

func (m *matcher) frontier(s, p int) (nextS, nextP int) {
	if !strings.HasPrefix(m.pattern[p:], "[") {
		raise(m.l, "missing '[' after '%%f' in pattern")
	}
	set := m.classAt(p)
	if inSet(set, byteAt(m.subject, s-1)) || !inSet(set, byteAt(m.subject, s)) {
		s = noMatch
	}
	return s, p + len(set)
}

func (m *matcher) backReference(s, i int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == unfinished {
		raise(m.l, "invalid capture index")
	}
	c := m.captures[i]
	m.work(max(c.end-c.start, 1))
	if c.end == positionOnly || !strings.HasPrefix(m.subject[s:], m.subject[c.start:c.end]) {
		return noMatch
	}
	return s + c.end - c.start
}

// classAt returns the character, escape or bracketed set at p.
func (m *matcher) classAt(p int) string {
	rest, n := m.pattern[p:], 1
	switch rest[0] {
	case '%':
		if n++; len(rest) < n {
			raise(m.l, "malformed pattern (ends with '%%')")
		}
	case '[':
		if byteAt(rest, n) == '^' {
			n++
		}
		for first := n; n == first || byteAt(rest, n) != ']'; n++ {
			if n >= len(rest) {
				raise(m.l, "malformed pattern (missing ']')")
			}
			if rest[n] == '%' {
				n++
			}
		}
		n++
	}
	m.work(n)
	return rest[:n]
}

func (m *matcher) accepts(class string, s int) bool {
	if m.work(len(class)); s >= len(m.subject) {
		return false
	}
	switch c := m.subject[s]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return c == class[0]
	}
}

// captured returns capture i of the match from start to end. Without captures, the whole is the first.
func (m *matcher) captured(i, start, end int) lua.LValue {
	c := capture{start, end}
	if i < len(m.captures) {
		c = m.captures[i]
	} else if i > 0 {
		raise(m.l, "invalid capture index")
	}
	switch c.end {
	case unfinished:
		raise(m.l, "unfinished capture")
	case positionOnly:
		return lua.LNumber(c.start + 1)
	}
	return lua.LString(m.subject[c.start:c.end])
}

func (m *matcher) pushCaptures(start, end int) int {
	n := max(len(m.captures), 1)
	for i := range n {
		m.l.Push(m.captured(i, start, end))
	}
	return n
}
