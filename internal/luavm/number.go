package luavm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const spaces = " \t\n\v\f\r"

// formatNumber returns f as Lua prints it, which is C's %.14g.
func formatNumber(f float64) string {
	if math.Abs(f) < 1e14 && f == math.Trunc(f) && f != 0 {
		return strconv.FormatInt(int64(f), 10)
	}
	return formatFloat(f, 'g', 14)
}

// formatFloat is C's %e, %f or %g with a precision.
func formatFloat(f float64, verb byte, precision int) string {
	if isFinite(f) {
		return strconv.FormatFloat(f, verb, precision, 64)
	}
	name := "inf"
	if math.IsNaN(f) {
		name = "nan"
	}
	if math.Signbit(f) {
		return "-" + name
	}
	return name
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// parseNumber reads what C's strtod does, with spaces around it.
func parseNumber(s string) (float64, bool) {
	if n, ok := parseDigits(s); ok {
		return n, true
	}
	s = strings.Trim(beforeZero(s), spaces)
	if strings.Contains(s, "_") {
		return 0, false
	}
	if strings.ContainsAny(s, "xX") && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	if strings.EqualFold(s, "-nan") {
		return math.Copysign(math.NaN(), -1), true
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseDigits reads a natural number that is short enough to be exact, as most numbers in ARGV and in replies are.
func parseDigits(s string) (float64, bool) {
	var n int64
	for i := range len(s) {
		if !isDigit(s[i]) || i == 15 {
			return 0, false
		}
		n = 10*n + int64(s[i]-'0')
	}
	return float64(n), s != ""
}

// toNumber converts a number or a numeric string.
func toNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

// ToString converts a string or a number.
func ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return formatNumber(float64(v)), true
	}
	return "", false
}

// display is tostring without metamethods.
func display(v lua.LValue) string {
	if s, ok := ToString(v); ok {
		return s
	}
	if v.Type() == lua.LTUserData {
		return "userdata: (nil)" // cjson.null is the only one
	}
	return v.String()
}

// Truncate converts f as C does on amd64, where Go's result depends on the machine.
func Truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// unsigned is Truncate for an unsigned result.
func unsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(Truncate(f))
}
