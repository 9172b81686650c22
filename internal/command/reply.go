package command

import (
	"strconv"

	"github.com/seawall/seawall/internal/num"
)

// Reply appends replies to Buf. An aggregate's method writes its header, and the caller then writes its elements.
type Reply struct {
	Buf   []byte
	RESP3 bool
	// Limit, unless it is 0, is the length of Buf past which strings are left out and Overflow is set: a short request
	// can ask for one large value any number of times.
	Limit    int
	Overflow bool
	Buffers  *Buffers // where a large Buf comes from, and where it goes when it is outgrown
}

// appendHeader appends a line such as "$12\r\n".
func appendHeader(buf []byte, kind byte, n int64) []byte {
	switch u := uint64(n); {
	case u < 10:
		return append(buf, kind, '0'+byte(u), '\r', '\n')
	case u < 100:
		return append(buf, kind, '0'+byte(u)/10, '0'+byte(u)%10, '\r', '\n')
	}
	return append(strconv.AppendInt(append(buf, kind), n, 10), '\r', '\n')
}

func (r *Reply) header(kind byte, n int64) { r.Buf = appendHeader(r.Buf, kind, n) }

func (r *Reply) line(s string) { r.Buf = append(append(r.Buf, s...), '\r', '\n') }

// either writes the line that the protocol calls for.
func (r *Reply) either(resp2, resp3 string) {
	if r.RESP3 {
		r.line(resp3)
	} else {
		r.line(resp2)
	}
}

// text writes a line that may quote a client, so it turns line breaks into spaces.
func (r *Reply) text(kind byte, s string) {
	r.Buf = append(append(append(r.Buf, kind), s...), '\r', '\n')
	written := r.Buf[len(r.Buf)-len(s)-len("\r\n"):]
	for i := range len(s) {
		if s[i] == '\r' || s[i] == '\n' {
			written[i] = ' '
		}
	}
}

// OK writes the simple string OK.
func (r *Reply) OK() { r.Buf = append(r.Buf, "+OK\r\n"...) }

// Simple writes a simple string.
func (r *Reply) Simple(s string) { r.text('+', s) }

// Error writes an error, whose text begins with its code.
func (r *Reply) Error(text string) { r.text('-', text) }

// Int writes an integer.
func (r *Reply) Int(n int64) { r.header(':', n) }

// Bool writes the integer 1 or 0.
func (r *Reply) Bool(b bool) {
	if b {
		r.Int(1)
	} else {
		r.Int(0)
	}
}

// Bulk writes a binary-safe string.
func (r *Reply) Bulk(s string) {
	if r.Limit > 0 && len(r.Buf) > r.Limit {
		r.Overflow = true
		return
	}
	const framing = len("$\r\n\r\n") + num.MaxIntLen
	if cap(r.Buf)-len(r.Buf) < len(s)+framing {
		r.grow(len(s) + framing)
	}
	// There is room, so only the length changes. Storing the pointer too would cost a write barrier.
	buf := append(append(appendHeader(r.Buf, '$', int64(len(s))), s...), '\r', '\n')
	r.Buf = r.Buf[:len(buf)]
}

// grow makes room for n more bytes.
func (r *Reply) grow(n int) {
	const doubled = 16 << 20 // beyond which less is wasted
	old := r.Buf
	r.Buf = append(r.Buffers.Get(len(old)+max(n, min(len(old), doubled), len(old)/4)), old...)
	r.Buffers.Put(old)
}

// Null writes the absence of a string.
func (r *Reply) Null() { r.either("$-1", "_") }

// NullArray writes the absence of an array.
func (r *Reply) NullArray() { r.either("*-1", "_") }

// Array begins n elements.
func (r *Reply) Array(n int) { r.header('*', int64(n)) }

// Map begins n keys, each followed by its value. In RESP2 that is a flat array.
func (r *Reply) Map(n int) {
	if r.RESP3 {
		r.header('%', int64(n))
	} else {
		r.Array(2 * n)
	}
}

// Set begins n members. In RESP2 that is an array.
func (r *Reply) Set(n int) {
	if r.RESP3 {
		r.header('~', int64(n))
	} else {
		r.Array(n)
	}
}

// Push begins the n elements of a message that answers no request. In RESP2 that is an array.
func (r *Reply) Push(n int) {
	if r.RESP3 {
		r.header('>', int64(n))
	} else {
		r.Array(n)
	}
}

// Pairs begins n pairs, each of which begins with [Reply.Pair]: an array of arrays, but in RESP2 a flat one.
func (r *Reply) Pairs(n int) {
	if !r.RESP3 {
		n *= 2
	}
	r.Array(n)
}

// Pair begins the two elements of one of [Reply.Pairs].
func (r *Reply) Pair() {
	if r.RESP3 {
		r.Array(2)
	}
}

// Double writes a number as Redis prints a score. In RESP2 that is a string.
func (r *Reply) Double(f float64) {
	var buf [32]byte
	r.DoubleText(string(num.AppendDouble(buf[:0], f)))
}

// DoubleText is [Reply.Double] for a number that is printed already.
func (r *Reply) DoubleText(s string) {
	if r.RESP3 {
		r.Buf = append(r.Buf, ',')
		r.line(s)
	} else {
		r.Bulk(s)
	}
}

// Verbatim writes plain text for people to read. In RESP2 that is a string.
func (r *Reply) Verbatim(s string) {
	if !r.RESP3 {
		r.Bulk(s)
		return
	}
	const format = "txt:"
	r.header('=', int64(len(format)+len(s)))
	r.Buf = append(r.Buf, format...)
	r.line(s)
}

// Bulks writes strings one after the other.
func (r *Reply) Bulks(all ...string) {
	for _, s := range all {
		r.Bulk(s)
	}
}

// Strings writes an array of strings.
func (r *Reply) Strings(all []string) {
	r.Array(len(all))
	r.Bulks(all...)
}

// Members writes a set of strings.
func (r *Reply) Members(all []string) {
	r.Set(len(all))
	r.Bulks(all...)
}
