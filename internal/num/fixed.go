package num

import (
	"math/bits"
	"strconv"
	"strings"
)

// fixedDigits is how many digits a fixed can have on either side of the point. So a sum cannot overflow, and the bit
// that decides a rounding is never the lowest.
const fixedDigits = 18

// A fixed is a magnitude with 64 bits before the binary point and 128 after, the highest word first. It holds everyday
// long doubles and their sums exactly, and is twenty times quicker than a big.Float.
type fixed [3]uint64

// addFixed is AddFloat for plain decimals with few enough digits.
func addFixed(a, b string) (sum string, ok bool) {
	x, negative, okX := parseFixed(a)
	y, negativeY, okY := parseFixed(b)
	if !okX || !okY {
		return "", false
	}
	if negative != negativeY {
		y = y.negate()
	}
	if x = x.add(y); int64(x[0]) < 0 {
		x, negative = x.negate(), !negative
	}
	return x.round().format(negative), true
}

func parseFixed(s string) (x fixed, negative, ok bool) {
	s, negative = cutSign(s)
	before, after, _ := strings.Cut(s, ".")
	whole, _, okWhole := parseDigits(before)
	fraction, unit, okFraction := parseDigits(after)
	if !okWhole || !okFraction || len(before)+len(after) == 0 {
		return x, false, false
	}
	high, rest := bits.Div64(fraction, 0, unit)
	low, rest := bits.Div64(rest, 0, unit)
	return fixed{whole, high, low | min(rest, 1)}.round(), negative, true // what is left over breaks a tie
}

// parseDigits also returns the power of ten that has as many zeros as s has digits.
func parseDigits(s string) (n, unit uint64, ok bool) {
	unit = 1
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 || i == fixedDigits {
			return 0, 0, false
		}
		n, unit = 10*n+uint64(digit), 10*unit
	}
	return n, unit, true
}

func (x fixed) add(y fixed) fixed {
	low, carry := bits.Add64(x[2], y[2], 0)
	high, carry := bits.Add64(x[1], y[1], carry)
	return fixed{x[0] + y[0] + carry, high, low}
}

func (x fixed) negate() fixed { return fixed{^x[0], ^x[1], ^x[2]}.add(fixed{2: 1}) }

// round keeps mantissaBits significant bits. A tie goes to the even side.
func (x fixed) round() fixed {
	top := 0
	if x[0] == 0 {
		top = 1
	}
	n := bits.Len64(x[top]) // as many are lost from the word after it
	if n == 0 {
		return x
	}
	var lost, belowHalf fixed
	lost[2], belowHalf[2] = 1<<64-1, 1<<64-1
	lost[top+1], belowHalf[top+1] = 1<<n-1, 1<<(n-1)-1
	odd := (x[top]<<(64-n) | x[top+1]>>n) & 1
	x = x.add(belowHalf).add(fixed{2: odd})
	return fixed{x[0], x[1] &^ lost[1], x[2] &^ lost[2]}
}

// format prints the decimals that Redis does, without trailing zeros.
func (x fixed) format(negative bool) string {
	const unit = 1e17
	var scaled fixed
	scaled[0], scaled[1] = bits.Mul64(x[1], unit)
	high, low := bits.Mul64(x[2], unit)
	scaled = scaled.add(fixed{0, high, low})
	fraction := scaled.add(fixed{0, 1<<63 - 1, 1<<64 - 1}).add(fixed{2: scaled[0] & 1})[0]
	whole, fraction := x[0]+fraction/unit, fraction%unit

	text := make([]byte, 0, 2*MaxIntLen)
	if negative && whole|fraction != 0 {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, whole, 10)
	if point := len(text); fraction != 0 {
		text = strconv.AppendUint(text, unit+fraction, 10)
		for text[point] = '.'; text[len(text)-1] == '0'; { // the point takes the place of unit's 1
			text = text[:len(text)-1]
		}
	}
	return string(text)
}
