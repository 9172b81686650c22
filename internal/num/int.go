// Package num reads, adds and prints numbers by Redis's rules.
package num

import (
	"math"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
)

// MaxIntLen is the length of the longest int64 in decimal.
const MaxIntLen = len("-9223372036854775808")

// ParseInt reads an integer that is written as it would be printed: no plus sign, spaces, leading zeros or "-0".
// Anything else is ErrNotInteger. Unlike strconv's, a failure allocates nothing.
func ParseInt(s string) (int64, error) {
	if s == "0" {
		return 0, nil
	}
	digits, negative := strings.CutPrefix(s, "-")
	if digits == "" || digits[0] == '0' || len(digits) >= MaxIntLen {
		return 0, errs.ErrNotInteger
	}
	var n uint64 // holds any 19 digits
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, errs.ErrNotInteger
		}
		n = 10*n + uint64(digit)
	}
	switch {
	case negative && n <= -math.MinInt64:
		return int64(-n), nil
	case n <= math.MaxInt64:
		return int64(n), nil
	}
	return 0, errs.ErrNotInteger
}

// IntText is room to print an int64 without allocating.
type IntText [MaxIntLen]byte

// Format returns n in decimal, as a view that is valid until the next call.
func (t *IntText) Format(n int64) string {
	at, rest := len(t), uint64(max(n, -n))
	for {
		at--
		if t[at], rest = '0'+byte(rest%10), rest/10; rest == 0 {
			break
		}
	}
	if n < 0 {
		at--
		t[at] = '-'
	}
	return unsafe.String(&t[at], len(t)-at)
}

// AddInt returns a+b, or ErrOverflow.
func AddInt(a, b int64) (int64, error) {
	sum := a + b
	if (sum < a) != (b < 0) {
		return 0, errs.ErrOverflow
	}
	return sum, nil
}
