package num_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/num"
)

func TestParseIntTakesOnlyThePrintedForm(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "7": 7, "-10": -10, "9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	} {
		n, err := num.ParseInt(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, n)
		assert.Equal(t, text, new(num.IntText).Format(n))
	}
	for _, text := range []string{
		"", "-", "-0", "+1", "01", " 1", "1 ", "1.0", "1e3", "1_0", "--1", "1\x00",
		"9223372036854775808", "-9223372036854775809", "18446744073709551617",
	} {
		var err error
		assert.Zero(t, testing.AllocsPerRun(10, func() { _, err = num.ParseInt(text) }))
		assert.ErrorIs(t, err, errs.ErrNotInteger, text)
	}
}

func TestAddIntStopsAtBothEnds(t *testing.T) {
	for _, terms := range [][2]int64{{math.MaxInt64, 1}, {math.MinInt64, -1}, {math.MinInt64, math.MinInt64}} {
		_, err := num.AddInt(terms[0], terms[1])
		require.ErrorIs(t, err, errs.ErrOverflow)
	}
	sum, err := num.AddInt(math.MaxInt64, math.MinInt64)
	require.NoError(t, err)
	assert.EqualValues(t, -1, sum)
}

func TestAddFloatPrintsWhatALongDoubleDoes(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"10.50", "0.1", "10.6"},
		{"5.0e3", "2.0E+2", "5200"},
		{"1000", "1.8", "1001.79999999999999999"},
		{"+.5", "-1.", "-0.5"},
		{"0x10", "0X1.8p-1", "16.75"},
		{"007", "-7", "0"},
		{"-1e-18", "-0", "0"},
		{"1e-4950", "0e99999999999", "0"},
		{"40", "60", "100"},
		{"9223372036854775807", "1", "9223372036854775808"},
		{"18446744073709551616", "1", "18446744073709551616"},
	} {
		sum, err := num.AddFloat(c[0], c[1])
		require.NoError(t, err, c)
		assert.Equal(t, c[2], sum, c)
	}
}

func TestAddFloatTellsBadTextFromABadSum(t *testing.T) {
	for _, text := range []string{
		"", " 1", "1 ", ".", "-", "+-1", ".-1", "1.2.3", "1e", "1e+", "e1", "1p1", "0x", "0b1", "1_0", "nan", "infi", "1\x00",
		"1.2e4932", "1e-4952", "1e99999999999", "1e-99999999999", "1e99999999999x", strings.Repeat("0", 5120),
	} {
		_, err := num.AddFloat("inf", text)
		require.ErrorIs(t, err, errs.ErrNotFloat, text)
	}
	for _, terms := range [][2]string{{"1", "+Inf"}, {"INFINITY", "-inf"}, {"1e4932", "1e4932"}} {
		_, err := num.AddFloat(terms[0], terms[1])
		require.ErrorIs(t, err, errs.ErrNotFinite, terms)
	}
}
