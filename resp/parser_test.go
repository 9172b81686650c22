package resp

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// feed gives a parser input in pieces of at most so many bytes.
func (p *parser) feed(input string, piece int, trusted bool) (requests [][]string, err error) {
	for input != "" && err == nil {
		n := copy(p.space(), input[:min(piece, len(input))])
		p.received(n)
		input = input[n:]
		var args []string
		for args, err = p.next(largestBulk, trusted); args != nil; args, err = p.next(largestBulk, trusted) {
			own(args)
			requests = append(requests, slices.Clone(args))
		}
	}
	return requests, err
}

var wellFormed = map[string][][]string{
	"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*1\r\n$12\r\n\r\n\x00456789012\r\n": {{"GET", ""}, {"\r\n\x00456789012"}},
	"*0\r\n*-10\r\n\r\n \t\nPING\n":                                   {{"PING"}},
	"SET  a\tb\r\n*1\r\n$1\r\nx\r\n":                                  {{"SET", "a", "b"}, {"x"}},
	`a "b c" "" d"e f" "\x41\xzz\n\"\\"` + "\r\n":                     {{"a", "b c", "", "de f", "Axzz\n\"\\"}},
	`'a\'b\n"' c\n` + "\r\n":                                          {{`a'b\n"`, `c\n`}},
}

var malformed = map[string]string{
	"*x\r\n":             "invalid multibulk length",
	"*01\r\n":            "invalid multibulk length",
	"*3000000000\r\n":    "invalid multibulk length",
	"*1\r\nfoo\r\n":      "expected '$', got 'f'",
	"*1\r\n\r\n":         "expected '$', got '\r'",
	"*1\r\n$-1\r\n":      "invalid bulk length",
	"*1\r\n$01\r\na\r\n": "invalid bulk length",
	"*1\r\n$1:\r\n" + strings.Repeat("a", 30):  "invalid bulk length",
	"*1\r\n:1\r\na\r\n":                        "expected '$', got ':'",
	"*1\r\n$18446744073709551617\r\na\r\n":     "invalid bulk length",
	"*1\r\n$\r\n":                              "invalid bulk length",
	"*1\r\n$536870913\r\n":                     "invalid bulk length",
	"*1\r\n$99999999999999999999\r\n":          "invalid bulk length",
	"a \"b\r\n":                                "unbalanced quotes in request",
	"a 'b'c\r\n":                               "unbalanced quotes in request",
	"a \"b\\\r\n":                              "unbalanced quotes in request",
	strings.Repeat("a", maxLine+1):             "too big inline request",
	"*" + strings.Repeat("1", maxLine+1):       "too big mbulk count string",
	"*1\r\n$" + strings.Repeat("1", maxLine+1): "too big bulk count string",
}

func TestParserReadsRequestsInAnyPieces(t *testing.T) {
	for input, want := range wellFormed {
		for piece := 1; piece <= len(input); piece++ {
			got, err := new(parser).feed(input+input, piece, true) // the second time, it has room for its quick way
			require.NoError(t, err)
			require.Equal(t, slices.Concat(want, want), got)
		}
	}
}

func TestParserGivesRedisErrors(t *testing.T) {
	for input, want := range malformed {
		for _, before := range []string{"", encode("GET", "k")} {
			p := parser{args: make([]string, 0, 8)} // room for the quick way
			_, err := p.feed(before+input, 1000, true)
			assert.Equal(t, protocolError(want), err, "%.40q", input)
		}
	}
}

func TestParserAppliesALowLimitToShortArguments(t *testing.T) {
	var p parser
	p.received(copy(p.space(), encode("GET", "12345")+encode("GET", "123456")))
	_, err := p.next(5, true)
	require.NoError(t, err)
	p.forget() // which gives the quick way room
	_, err = p.next(5, true)
	assert.Equal(t, protocolError("invalid bulk length"), err)
}

func TestParserLimitsAStrangersArguments(t *testing.T) {
	p := parser{buf: []byte(encode(strings.Repeat("a", strangerBulk)) + encode(strings.Repeat("a", strangerBulk+1))), args: make([]string, 0, 8)}
	_, err := p.next(largestBulk, false)
	require.NoError(t, err)
	_, err = p.next(largestBulk, false)
	assert.Equal(t, protocolError("unauthenticated bulk length"), err)
}

func TestParserMemoryFollowsTheBytesReceived(t *testing.T) {
	var p parser
	_, err := p.feed("*4000000\r\n$500000000\r\n"+strings.Repeat("x", 100_000), 1000, true)
	require.NoError(t, err)
	assert.LessOrEqual(t, cap(p.buf), 200_000)
	assert.Zero(t, cap(p.spans))
}

func TestParserGivesBigBuffersBack(t *testing.T) {
	var p parser
	args := append(make([]string, 5000), strings.Repeat("x", 1<<20))
	got, err := p.feed(encode(args...), 1<<30, true)
	require.NoError(t, err)
	require.Equal(t, [][]string{args}, got)
	p.space()
	assert.LessOrEqual(t, cap(p.buf), keptBuffer)
	assert.Zero(t, cap(p.args)+cap(p.spans))
}

func TestParserAllocatesNothing(t *testing.T) {
	var p parser
	request := encode("SET", "key", strings.Repeat("v", 100))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		p.received(copy(p.space(), request))
		args, _ := p.next(largestBulk, true)
		require.True(t, len(args) == 3) //nolint:testifylint // Len would allocate
	}))
}

// The result does not depend on how the input is cut, what was parsed survives a round trip, and memory is bounded.
func FuzzParser(f *testing.F) {
	for input := range wellFormed {
		f.Add(input, uint8(0), true)
	}
	for input := range malformed {
		f.Add(input[:min(len(input), 100)], uint8(2), false)
	}
	f.Fuzz(func(t *testing.T, input string, piece uint8, trusted bool) {
		p := parser{args: make([]string, 0, 64)}
		whole, wholeErr := new(parser).feed(input, len(input), trusted)
		cut, cutErr := p.feed(input, int(piece)+1, trusted)
		require.Equal(t, wholeErr, cutErr)
		require.Equal(t, whole, cut)
		require.LessOrEqual(t, cap(p.buf), max(keptBuffer, 2*len(input)))

		var again strings.Builder
		for _, args := range whole {
			again.WriteString(encode(args...))
		}
		back, err := new(parser).feed(again.String(), again.Len(), true)
		require.NoError(t, err)
		require.Equal(t, whole, back)
	})
}
