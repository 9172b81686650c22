package hll

import (
	"math"
	"math/bits"
)

// tailBits is what is left of a hash after the index. A rank is one more than the zeros that those bits end with.
const tailBits = 64 - indexBits

// observe returns the register that an element falls in, and the rank that it gives it.
func observe(element string) (index int, rank uint8) {
	h := murmur([]byte(element))
	return int(h % registers), uint8(bits.TrailingZeros64(h>>indexBits|1<<tailBits) + 1)
}

// murmur is Austin Appleby's MurmurHash64A, with Redis's seed.
func murmur(s []byte) uint64 {
	const seed, m, r = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(s))*m
	for ; len(s) >= 8; s = s[8:] {
		k := word(s, 0) * m
		h = (h ^ (k^k>>r)*m) * m
	}
	if len(s) > 0 {
		for i := range s {
			h ^= uint64(s[i]) << (8 * i & 63)
		}
		h *= m
	}
	h = (h ^ h>>r) * m
	return h ^ h>>r
}

// A histogram counts the registers of each rank. Most have one of a few ranks, so it has several rows, which are
// summed, lest each increment wait for the one before.
type histogram [4][rankMask + 1]int32

// add counts eight registers, a byte each.
func (h *histogram) add(w uint64) {
	h[0][w&rankMask]++
	h[1][w>>8&rankMask]++
	h[2][w>>16&rankMask]++
	h[3][w>>24&rankMask]++
	h[0][w>>32&rankMask]++
	h[1][w>>40&rankMask]++
	h[2][w>>48&rankMask]++
	h[3][w>>56&rankMask]++
}

func (h *histogram) of(rank int) float64 {
	return float64(h[0][rank] + h[1][rank] + h[2][rank] + h[3][rank])
}

// estimate is the improved raw estimator of Otmar Ertl, "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017).
func (h *histogram) estimate() int64 {
	const m, alpha = registers, 1 / (2 * math.Ln2)
	z := m * tau(1-h.of(tailBits+1)/m)
	for rank := tailBits; rank > 0; rank-- {
		z = (z + h.of(rank)) / 2
	}
	z += m * sigma(h.of(0)/m)
	if n := math.Round(alpha * m * m / z); n < math.MaxInt64 {
		return int64(n)
	}
	return math.MaxInt64 // only registers that were written by hand get here
}

// sigma corrects for the share x of registers that are empty.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, last := 1.0, -1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+x*weight
	}
	return sum
}

// tau corrects for registers that are full, given the share x of those that are not.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, last := 0.5, -1.0; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-(1-x)*(1-x)*weight
	}
	return sum / 3
}
