package num

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// Redis prints with Loitsch's Grisu2. Its digits always read back as the number, but for about one in a thousand they
// are not strconv's, which are the shortest and nearest.

// A wideFloat is mantissa × 2^exponent.
type wideFloat struct {
	mantissa uint64
	exponent int
}

const firstPower, powerStep = -348, 8

// powersOfTen returns every powerStep-th power from 10^firstPower on, rounded to 64 bits.
var powersOfTen = sync.OnceValue(func() (powers *[87]wideFloat) {
	powers = new([87]wideFloat)
	for i := range powers {
		exact, _ := new(big.Rat).SetString("1e" + strconv.Itoa(firstPower+powerStep*i))
		x := new(big.Float).SetPrec(64).SetRat(exact)
		powers[i].exponent = x.MantExp(x) - 64
		powers[i].mantissa, _ = x.SetMantExp(x, 64).Uint64()
	}
	return powers
})

// interval returns f and the midpoints to its neighbours, as mantissas for one exponent.
func interval(f float64) (low, middle, high uint64, exponent int) {
	const hiddenBit = 1 << 52
	mantissa, biased := math.Float64bits(f)%hiddenBit, int(math.Float64bits(f)/hiddenBit)
	if biased > 0 {
		mantissa += hiddenBit
	}
	shift := bits.LeadingZeros64(mantissa)
	middle, half := mantissa<<shift, uint64(1)<<(shift-1)
	if low = middle - half; mantissa == hiddenBit {
		low += half / 2 // the numbers below a power of two are twice as dense
	}
	return low, middle, middle + half, max(biased, 1) - 1075 - shift
}

// shortDigits appends digits such that digits × 10^scale reads back as f, which is positive and finite.
func shortDigits(digits []byte, f float64) (_ []byte, scale int) {
	low, middle, high, exponent := interval(f)

	// Multiply by a power of ten that leaves 32 to 60 bits after the binary point.
	powers := powersOfTen()
	i := (int(-float64(exponent+len(powers))*(math.Ln2/math.Ln10)) - firstPower) / powerStep
	for exponent+powers[i].exponent+64 < -60 {
		i++
	}
	for exponent+powers[i].exponent+64 > -32 {
		i--
	}
	times := func(x uint64) uint64 {
		hi, lo := bits.Mul64(x, powers[i].mantissa)
		return hi + lo>>63
	}
	point, rest := -(exponent + powers[i].exponent + 64), times(high)-1
	slack, excess := rest-times(low)-1, rest-times(middle)

	// Take digits off the top of the interval until the rest is within it. unit is the worth of the last one.
	unit := uint64(1) << point
	for scale = -firstPower - powerStep*i; unit <= rest/10; scale++ {
		unit *= 10
	}
	for {
		digits, rest = append(digits, '0'+byte(rest/unit)), rest%unit
		if rest <= slack {
			break
		}
		if scale--; unit>>point > 1 {
			unit /= 10
		} else {
			rest, slack, excess = 10*rest, 10*slack, 10*excess
		}
	}
	for rest < excess && slack-rest >= unit && (rest+unit < excess || excess-rest > rest+unit-excess) {
		digits[len(digits)-1]--
		rest += unit
	}
	return digits, scale
}
