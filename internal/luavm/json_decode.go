package luavm

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// The kinds of token, by the names that cjson's messages give them. A faulty
// token's kind is the description of its fault.
const (
	tokenObject    = "T_OBJ_BEGIN"
	tokenObjectEnd = "T_OBJ_END"
	tokenArray     = "T_ARR_BEGIN"
	tokenArrayEnd  = "T_ARR_END"
	tokenString    = "T_STRING"
	tokenColon     = "T_COLON"
	tokenComma     = "T_COMMA"
	tokenEnd       = "T_END"
)

type jsonDecoder struct {
	*jsonSettings
	l    *lua.LState
	text string
	at   int // the first byte not yet read

	kind    string // of the current token
	start   int
	literal lua.LValue // nil unless the token is a value by itself
}

func decodeJSON(l *lua.LState, s *jsonSettings, text string) lua.LValue {
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		raise(l, "JSON parser does not support UTF-16 or UTF-32")
	}
	d := jsonDecoder{jsonSettings: s, l: l, text: beforeZero(text)}
	d.next()
	value := d.value(0)
	d.next()
	d.expect(tokenEnd, "the end")
	return value
}

func (d *jsonDecoder) expect(kind, description string) {
	if d.kind != kind {
		raise(d.l, "Expected %s but found %s at character %d", description, d.kind, d.start+1)
	}
}

// value reads the value that starts with the current token.
func (d *jsonDecoder) value(depth int) lua.LValue {
	if spend(d.l, slotSize); d.literal != nil {
		return d.literal
	}
	keyed, end, description := d.kind == tokenObject, tokenObjectEnd, "comma or object end"
	if !keyed {
		d.expect(tokenArray, "value")
		end, description = tokenArrayEnd, "comma or array end"
	}
	if depth++; depth > min(d.decodeDepth, maxJSONDepth) {
		raise(d.l, "Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	t := newTable(d.l, 4, keyed)
	if d.next(); d.kind == end {
		return t
	}
	for {
		if keyed {
			t.RawSet(d.key(), d.value(depth))
		} else {
			t.Append(d.value(depth))
		}
		if d.next(); d.kind == end {
			return t
		}
		d.expect(tokenComma, description)
		d.next()
	}
}

// key reads a key and its colon.
func (d *jsonDecoder) key() lua.LValue {
	d.expect(tokenString, "object key string")
	key := d.literal
	d.next()
	d.expect(tokenColon, "colon")
	d.next()
	return key
}

func (d *jsonDecoder) next() {
	rest := d.text[d.at:]
	if byteAt(rest, 0) <= ' ' {
		rest = strings.TrimLeft(rest, " \t\n\r")
		d.at = len(d.text) - len(rest)
	}
	d.start, d.literal = d.at, nil
	c := byteAt(rest, 0)
	switch mark := strings.IndexByte("{}[]:,", c); {
	case rest == "":
		d.kind = tokenEnd
	case mark >= 0:
		d.accept([...]string{tokenObject, tokenObjectEnd, tokenArray, tokenArrayEnd, tokenColon, tokenComma}[mark], 1, nil)
	case c == '"':
		d.quoted()
	case strings.HasPrefix(rest, "true"):
		d.accept("T_BOOLEAN", len("true"), lua.LTrue)
	case strings.HasPrefix(rest, "false"):
		d.accept("T_BOOLEAN", len("false"), lua.LFalse)
	case strings.HasPrefix(rest, "null"):
		d.accept("T_NULL", len("null"), owner(d.l).null)
	case c == '-' || isDigit(c):
		if d.kind = "invalid number"; d.decodeInvalid == switchOn || !isLaxNumber(rest) {
			d.number(rest)
		}
	default:
		if d.kind = "invalid token"; d.decodeInvalid == switchOn && isLaxNumber(rest) {
			d.number(rest)
		}
	}
}

func (d *jsonDecoder) accept(kind string, length int, literal lua.LValue) {
	d.kind, d.at, d.literal = kind, d.at+length, literal
}

func hasFoldedPrefix(s, prefix string) bool {
	return strings.EqualFold(s[:min(len(s), len(prefix))], prefix)
}

// isLaxNumber reports whether s starts with a number that C reads and JSON forbids.
func isLaxNumber(s string) bool {
	if s[0] == '+' {
		return true
	}
	s = strings.TrimPrefix(s, "-")
	return hasFoldedPrefix(s, "0x") || hasFoldedPrefix(s, "inf") || hasFoldedPrefix(s, "nan") ||
		byteAt(s, 0) == '0' && isDigit(byteAt(s, 1))
}

func (d *jsonDecoder) number(rest string) {
	length := numberLength(rest)
	if f, ok := parseNumber(rest[:length]); ok {
		d.accept("T_NUMBER", length, lua.LNumber(f))
	} else {
		d.kind = "invalid number"
	}
}

// numberLength returns how much of s C's strtod would read, if it starts with a number.
func numberLength(s string) int {
	n := 0
	skip := func(is func(byte) bool, limit int) bool {
		from := n
		for n-from < limit && is(byteAt(s, n)) {
			n++
		}
		return n > from
	}
	isSign := func(c byte) bool { return c == '+' || c == '-' }
	skip(isSign, 1)
	for _, name := range [...]string{"infinity", "inf", "nan"} {
		if !isDigit(byteAt(s, n)) && hasFoldedPrefix(s[n:], name) {
			return n + len(name)
		}
	}
	digit, exponent := isDigit, byte('e')
	if hasFoldedPrefix(s[n:], "0x") && isHex(byteAt(s, n+2)) {
		digit, exponent, n = isHex, 'p', n+2
	}
	skip(digit, len(s))
	skip(func(c byte) bool { return c == '.' }, 1)
	skip(digit, len(s))
	mantissa := n
	if skip(func(c byte) bool { return toLower(c) == exponent }, 1) {
		if skip(isSign, 1); skip(isDigit, len(s)) {
			return n
		}
	}
	return mantissa
}

func (d *jsonDecoder) quoted() {
	unescaped := make([]byte, 0, 64)
	for d.at++; ; {
		rest := d.text[d.at:]
		plain := strings.IndexFunc(rest, func(r rune) bool { return r == '"' || r == '\\' })
		if plain < 0 {
			d.kind, d.start = "unexpected end of string", len(d.text)
			return
		}
		unescaped, d.at = append(unescaped, rest[:plain]...), d.at+plain
		if rest[plain] == '"' {
			spend(d.l, int64(len(unescaped)))
			d.accept(tokenString, 1, lua.LString(unescaped))
			return
		}
		letter := byteAt(rest, plain+1)
		if short := strings.IndexByte(jsonEscapes, letter); short >= 0 {
			unescaped, d.at = append(unescaped, jsonEscaped[short]), d.at+2
			continue
		}
		r, length := unicodeEscape(rest[plain:])
		if length == 0 {
			if d.kind, d.start = "invalid escape code", d.at; letter == 'u' {
				d.kind = "invalid unicode escape code"
			}
			return
		}
		unescaped, d.at = utf8.AppendRune(unescaped, r), d.at+length
	}
}

// unicodeEscape reads \uXXXX, or a surrogate pair of them. The length is 0 if s starts with neither.
func unicodeEscape(s string) (r rune, length int) {
	const width = len(`\uXXXX`)
	unit := func(s string) (rune, bool) {
		if len(s) < width || !strings.HasPrefix(s, `\u`) {
			return 0, false
		}
		n, err := strconv.ParseUint(s[2:width], 16, 16)
		return rune(n), err == nil
	}
	r, ok := unit(s)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, width
	}
	low, _ := unit(s[width:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * width
}
