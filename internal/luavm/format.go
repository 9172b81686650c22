package luavm

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive is one conversion of C's printf.
type directive struct {
	flags            string
	width, precision int // precision is -1 if absent
	verb             byte
}

func stringFormat(l *lua.LState) int {
	format, out := checkString(l, 1), buffer{l: l}
	for arg := 2; ; {
		text, rest, found := strings.Cut(format, "%")
		if out.add(text); !found {
			return out.push()
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			out.add("%")
			continue
		}
		if arg > l.GetTop() {
			badArgument(l, arg, "no value")
		}
		var d directive
		format = d.parse(l, format)
		out.add(d.convert(l, arg))
		arg++
	}
}

// parse reads a directive from after its percent sign, and returns what follows.
func (d *directive) parse(l *lua.LState, format string) string {
	rest := strings.TrimLeft(format, "-+ #0")
	if d.flags = format[:len(format)-len(rest)]; len(d.flags) > 5 {
		raise(l, "invalid format (repeated flags)")
	}
	number := func() (n int) {
		for digits := 0; isDigit(byteAt(rest, 0)); digits++ {
			if digits == 2 {
				raise(l, "invalid format (width or precision too long)")
			}
			n, rest = n*10+int(rest[0]-'0'), rest[1:]
		}
		return n
	}
	d.width, d.precision = number(), -1
	if byteAt(rest, 0) == '.' {
		rest = rest[1:]
		d.precision = number()
	}
	d.verb = byteAt(rest, 0)
	return rest[min(1, len(rest)):]
}

func (d *directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d *directive) convert(l *lua.LState, arg int) string {
	switch d.verb {
	case 'c':
		return beforeZero(d.pad("", string([]byte{byte(Truncate(checkNumber(l, arg)))}), false))
	case 'd', 'i':
		n := Truncate(checkNumber(l, arg))
		return d.integer(d.sign(n < 0), strings.TrimPrefix(strconv.FormatInt(n, 10), "-"))
	case 'o', 'u', 'x', 'X':
		return d.natural(unsigned(checkNumber(l, arg)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(checkNumber(l, arg))
	case 'q':
		return quote(l, checkString(l, arg))
	case 's':
		s := checkString(l, arg)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		} else if len(s) >= 100 {
			return s // Lua keeps long strings away from printf, zeros and all
		}
		return d.pad("", beforeZero(s), false)
	}
	raise(l, "invalid option '%%%s' to 'format'", beforeZero(string([]byte{d.verb})))
	return ""
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

// pad fills the width; zeros says whether the 0 flag applies.
func (d *directive) pad(prefix, body string, zeros bool) string {
	missing := max(d.width-len(prefix)-len(body), 0)
	switch {
	case d.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && d.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (d *directive) integer(prefix, digits string) string {
	if d.precision == 0 && digits == "0" && (d.verb != 'o' || !d.has("#")) {
		digits = ""
	}
	return d.pad(prefix, strings.Repeat("0", max(d.precision-len(digits), 0))+digits, d.precision < 0)
}

func (d *directive) natural(n uint64) string {
	prefix, digits := "", strconv.FormatUint(n, 10)
	switch marked := d.has("#") && n != 0; d.verb {
	case 'o':
		if digits = strconv.FormatUint(n, 8); marked {
			digits = "0" + digits
		}
	case 'x', 'X':
		if digits = strconv.FormatUint(n, 16); marked {
			prefix = "0x"
		}
	}
	return d.cased(d.integer(prefix, digits))
}

func (d *directive) cased(s string) string {
	if isUpper(d.verb) {
		return strings.ToUpper(s)
	}
	return s
}

func (d *directive) float(f float64) string {
	verb, precision := toLower(d.verb), d.precision
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	digits := formatFloat(math.Abs(f), verb, precision)
	if d.has("#") && isFinite(f) {
		digits = withPoint(digits, verb == 'g', precision)
	}
	return d.cased(d.pad(d.sign(math.Signbit(f)), digits, isFinite(f)))
}

// withPoint applies the # flag: there is always a point, and %g keeps its trailing zeros.
func withPoint(digits string, general bool, precision int) string {
	mantissa, _, _ := strings.Cut(digits, "e")
	exponent := digits[len(mantissa):]
	if !strings.Contains(mantissa, ".") {
		mantissa += "."
	}
	if general {
		significant := max(len(strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "0")), 1)
		mantissa += strings.Repeat("0", precision-significant)
	}
	return mantissa + exponent
}

func quote(l *lua.LState, s string) string {
	out := buffer{l: l}
	out.add(`"`)
	for i := range len(s) {
		switch s[i] {
		case '"', '\\', '\n':
			out.add(`\` + s[i:i+1])
		case '\r':
			out.add(`\r`)
		case 0:
			out.add(`\000`)
		default:
			out.add(s[i : i+1])
		}
	}
	out.add(`"`)
	return string(out.bytes)
}
