package num

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/errs"
)

// ParseDouble reads a float64 as Redis reads a score: in decimal or hexadecimal, or an infinity. Spaces, NaN, and
// numbers that would round to infinity or to zero are ErrNotFloat.
func ParseDouble(s string) (float64, error) {
	if f, ok := plainDouble(s); ok {
		return f, nil
	} else if n, err := ParseInt(s); err == nil {
		return float64(n), nil
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(s), "e")
	if strings.Contains(mantissa, "x") {
		if mantissa, _, _ = strings.Cut(strings.ToLower(s), "p"); len(mantissa) == len(s) {
			s += "p0" // strconv insists on an exponent
		}
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(f) || strings.Contains(s, "_") || f == 0 && strings.Trim(mantissa, "+-0x.") != "" {
		return 0, errs.ErrNotFloat
	}
	return f, nil
}

// plainDouble reads digits with at most one point, as most scores are, without strconv. Up to 15 digits and
// their power of ten are exact, so the quotient is rounded correctly.
func plainDouble(s string) (f float64, ok bool) {
	if len(s) > 15 {
		return 0, false
	}
	var n, unit int64 // unit is 0 until the point
	for i := range len(s) {
		if digit := s[i] - '0'; digit <= 9 {
			n, unit, ok = 10*n+int64(digit), 10*unit, true
		} else if s[i] == '.' && unit == 0 {
			unit = 1
		} else {
			return 0, false
		}
	}
	return float64(n) / float64(max(unit, 1)), ok
}

// AppendDouble prints f as Redis prints a score.
func AppendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.Signbit(f):
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "inf"...)
	}
	if f <= 1<<62 && f == float64(int64(f)) {
		return strconv.AppendInt(dst, int64(f), 10)
	}
	var buf [24]byte
	digits, scale := shortDigits(buf[:0], f)
	return appendScaled(dst, digits, scale)
}

// appendScaled prints digits × 10^scale, with an exponent only where Redis uses one.
func appendScaled(dst, digits []byte, scale int) []byte {
	const zeros = "0000000"
	point := len(digits) + scale
	exponent := max(point-1, 1-point)
	switch {
	case scale >= 0 && scale <= len(zeros):
		return append(append(dst, digits...), zeros[:scale]...)
	case scale >= 0 || scale <= -7 && exponent >= 4:
		if dst = append(dst, digits[0]); len(digits) > 1 {
			dst = append(append(dst, '.'), digits[1:]...)
		}
		if dst = append(dst, 'e'); point > 0 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, int64(point-1), 10)
	case point <= 0:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// CeilMillis reads a number of seconds as Redis reads a timeout, and returns it in milliseconds, rounded up and no less
// than the least int64. The error is ErrNotFloat, or ErrOverflow above the greatest.
func CeilMillis(seconds string) (int64, error) {
	x := parseLong(seconds)
	if x == nil {
		return 0, errs.ErrNotFloat
	}
	millis, accuracy := x.Mul(x, big.NewFloat(1000)).Int64()
	if accuracy == big.Below {
		return AddInt(millis, 1)
	}
	return millis, nil
}
