package num

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/errs"
)

// Redis adds in C's long double, which on x86-64 is this format.
const (
	mantissaBits = 64
	maxExponent  = 16384  // numbers are below 2^maxExponent
	minExponent  = -16446 // numbers up to 2^minExponent round to zero

	maxFloatLen = 5*1024 - 1 // of the text that Redis reads
	decimals    = 17         // that Redis prints
)

// FormatFloat returns the shortest decimal that reads back as f, which is what a client sends to Redis for it.
func FormatFloat(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// AddFloat adds two numbers as INCRBYFLOAT does: with a 64-bit mantissa, printed to 17 decimals without trailing zeros.
// The error is ErrNotFloat or ErrNotFinite.
func AddFloat(a, b string) (string, error) {
	if sum, ok := addFixed(a, b); ok {
		return sum, nil
	}
	return addLong(a, b)
}

// addLong is AddFloat for any text.
func addLong(a, b string) (string, error) {
	x, y := parseLong(a), parseLong(b)
	if x == nil || y == nil {
		return "", errs.ErrNotFloat
	}
	if x.IsInf() || y.IsInf() || x.Add(x, y).MantExp(nil) > maxExponent {
		return "", errs.ErrNotFinite
	}
	text := strings.TrimSuffix(strings.TrimRight(x.Text('f', decimals), "0"), ".")
	if text == "-0" {
		return "0", nil
	}
	return text, nil
}

// parseLong reads all of s as C's strtold does. It returns nil for what Redis refuses: spaces, NaN, and numbers that
// would round to infinity or to zero.
func parseLong(s string) *big.Float {
	if len(s) > maxFloatLen {
		return nil
	}
	s, negative := cutSign(s)
	x := new(big.Float).SetPrec(mantissaBits)
	if strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") {
		return x.SetInf(negative)
	}
	if !setMagnitude(x, strings.ToLower(s)) {
		return nil
	}
	if negative {
		x.Neg(x)
	}
	return x
}

func cutSign(s string) (rest string, negative bool) {
	if rest, negative = strings.CutPrefix(s, "-"); negative {
		return rest, true
	}
	return strings.TrimPrefix(s, "+"), false
}

// setMagnitude sets x to an unsigned decimal or hexadecimal number in lower case. It rounds once, which
// big.Float.Parse does not.
func setMagnitude(x *big.Float, s string) bool {
	// The number is digits × radix^exponent, and a digit after the point takes perDigit off the exponent.
	base, marker, radix, perDigit := 10, "e", int64(10), int64(1)
	if hex, ok := strings.CutPrefix(s, "0x"); ok {
		s, base, marker, radix, perDigit = hex, 16, "p", 2, 4
	}
	s, exponentText, hasExponent := strings.Cut(s, marker)
	whole, fraction, _ := strings.Cut(s, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, base)
	if !ok || strings.ContainsAny(s, "+-") {
		return false
	}
	var exponent int64
	if hasExponent {
		if unsigned, _ := cutSign(exponentText); unsigned == "" || strings.Trim(unsigned, "0123456789") != "" {
			return false
		}
		exponent, _ = strconv.ParseInt(exponentText, 10, 32) // saturates
	}
	if digits.Sign() == 0 {
		return true
	}
	exponent -= perDigit * int64(len(fraction))
	if exponent > maxExponent || exponent+int64(digits.BitLen()) < minExponent {
		return false // out of range in either radix, and the power would be costly
	}

	power := big.NewInt(radix)
	power.Exp(power, big.NewInt(max(exponent, -exponent)), nil)
	exactDigits, exactPower := new(big.Float).SetInt(digits), new(big.Float).SetInt(power)
	if exponent < 0 {
		x.Quo(exactDigits, exactPower)
	} else {
		x.Mul(exactDigits, exactPower)
	}
	return x.MantExp(nil) <= maxExponent && x.Cmp(new(big.Float).SetMantExp(big.NewFloat(1), minExponent)) > 0
}
