package resp

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
)

const (
	firstBuffer = 4 << 10
	keptBuffer  = command.KeptBuffer
	keptArgs    = 1 << 10
	maxLine     = 64 << 10
)

// A parser turns the bytes that it is given, in pieces of any size, into requests. Its memory follows those bytes and
// not the lengths that they claim.
//
// Arguments are views of buf, which only space changes. Whoever needs one after that must own it first.
type parser struct {
	buffers *command.Buffers
	buf     []byte
	start   int  // of the request in buf
	filled  bool // the last read had too little room

	// Of a request that has arrived in part. Offsets count from start.
	at      int // how far it is parsed
	missing int // arguments
	awaited int // the end of the argument that is arriving
	spans   []span

	args []string
}

type span struct{ from, to int32 }

func protocolError(text string) error { return command.Error("ERR Protocol error: " + text) }

// space returns where to read to. received must follow.
func (p *parser) space() []byte {
	p.forget()
	rest, size := p.buf[p.start:], cap(p.buf)
	switch {
	case len(rest) == size:
		size = max(firstBuffer, size+min(size, math.MaxInt32-size))
		if p.awaited-p.at > len(rest)/2 && p.awaited > keptBuffer { // one long argument needs no more than its length
			size = min(size, p.awaited+firstBuffer)
		}
	case size > keptBuffer && len(rest) < keptBuffer:
		size = keptBuffer
	case p.filled && size < keptBuffer:
		size *= 2
	}
	if size != cap(p.buf) {
		old := p.buf
		p.buf = append(p.buffers.Get(size), rest...)
		p.buffers.Put(old)
	} else if p.start > 0 {
		p.buf = append(p.buf[:0], rest...)
	}
	p.start = 0
	return p.buf[len(p.buf):cap(p.buf)]
}

func (p *parser) received(n int) {
	p.buf = p.buf[:len(p.buf)+n]
	p.filled = len(p.buf) == cap(p.buf)
}

// pending reports whether there are bytes that next has not returned.
func (p *parser) pending() bool { return p.start < len(p.buf) }

// next returns the arguments of the next request, or nil if that has not arrived whole. The slice is valid until
// forget, and its strings until space. After an error the parser is of no more use.
func (p *parser) next(maxBulk int64, trusted bool) (args []string, err error) {
	for p.pending() {
		var size int
		if data := p.buf[p.start:]; data[0] == '*' {
			args, size, err = p.array(data, maxBulk, trusted)
		} else {
			args, size, err = inline(data, maxBulk)
		}
		if p.start += size; len(args) > 0 {
			return args, nil
		}
		if size == 0 {
			break
		}
	}
	return nil, err
}

// forget ends the use of the slices that next has returned.
func (p *parser) forget() {
	if p.args = emptied(p.args, keptArgs); p.missing == 0 {
		p.spans = emptied(p.spans, keptArgs)
	}
}

// emptied returns s without its elements, or nil if it has room for more than kept.
func emptied[T any](s []T, kept int) []T {
	if cap(s) > kept {
		return nil
	}
	clear(s)
	return s[:0]
}

// array returns the request that data begins with and its size, which is 0 if some of it is missing.
func (p *parser) array(data []byte, maxBulk int64, trusted bool) (args []string, size int, err error) {
	if p.missing == 0 {
		n, size := header(data)
		switch {
		case size == 0 && len(data) > maxLine:
			return nil, 0, protocolError("too big mbulk count string")
		case size == 0:
			return nil, 0, nil
		case n == notNumber || n > maxArgs:
			return nil, 0, protocolError("invalid multibulk length")
		case n > strangerArgs && !trusted:
			return nil, 0, protocolError("unauthenticated multibulk length")
		case n <= 0:
			return nil, size, nil
		}
		if args, size := p.atOnce(data, size, int(n), maxBulk); size > 0 {
			return args, size, nil
		}
		p.at, p.missing, p.spans = size, int(n), p.spans[:0]
	}
	for ; p.missing > 0; p.missing-- {
		if ok, err := p.bulk(data, maxBulk, trusted); !ok {
			return nil, 0, err
		}
	}
	text, first := view(data), len(p.args)
	for _, s := range p.spans {
		p.args = append(p.args, text[s.from:s.to])
	}
	size, p.at, p.awaited = p.at, 0, 0
	return slices.Clip(p.args[first:]), size, nil
}

// atOnce is the quick way to take the n arguments that begin at data[at]. It returns a size of 0, and leaves them all
// to bulk, unless each has arrived, is well formed, is neither empty nor too long for anyone, and finds room in p.args.
func (p *parser) atOnce(data []byte, at, n int, maxBulk int64) (args []string, size int) {
	first := len(p.args)
	if n > cap(p.args)-first {
		return nil, 0
	}
	text, longest := view(data[:min(len(data), requestLimit(maxBulk))]), int(min(maxBulk, strangerBulk))
	args = p.args[first : first+n : first+n]
	for i := range args {
		length := 0
		if at+1 < len(text) && text[at] == '$' && text[at+1] != '0' {
			for at++; at < len(text) && text[at]-'0' <= 9 && length <= longest; at++ {
				length = 10*length + int(text[at]-'0')
			}
		}
		from := at + len("\r\n")
		end := from + length + len("\r\n")
		if length == 0 || length > longest || end > len(text) || text[at] != '\r' {
			clear(args[:i]) // they would keep the buffer alive
			return nil, 0
		}
		args[i], at = text[from:from+length], end
	}
	p.args = p.args[:first+n]
	return args, at
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// own replaces arguments with copies that never change. They share one allocation, which holds nothing else.
func own(args []string) {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	var copies strings.Builder
	copies.Grow(size)
	for i, arg := range args {
		copies.WriteString(arg)
		args[i] = copies.String()[copies.Len()-len(arg):]
	}
}

// bulk takes one more argument, and reports whether it has arrived.
func (p *parser) bulk(data []byte, maxBulk int64, trusted bool) (bool, error) {
	rest := data[p.at:]
	n, size := header(rest)
	switch {
	case size == 0 && len(rest) > maxLine:
		return false, protocolError("too big bulk count string")
	case size == 0:
		return false, nil
	case rest[0] != '$':
		return false, protocolError("expected '$', got '" + string(rest[:1]) + "'")
	case n < 0 || n > min(maxBulk, largestBulk):
		return false, protocolError("invalid bulk length")
	case n > strangerBulk && !trusted:
		return false, protocolError("unauthenticated bulk length")
	}
	from := p.at + size
	to := from + int(n)
	if to > requestLimit(maxBulk) {
		return false, protocolError("too big request")
	}
	if p.awaited = to + len("\r\n"); p.awaited > len(data) {
		return false, nil
	}
	p.spans, p.at = append(p.spans, span{int32(from), int32(to)}), p.awaited
	return true, nil
}

const notNumber = math.MinInt64

// header reads a line such as "$12\r\n". size is 0 if its end has not arrived. Like Redis, it takes any byte for the "\n".
func header(data []byte) (n int64, size int) {
	if len(data) >= 5 && data[0] != '\r' && data[1]-'1' < 9 {
		if n = int64(data[1] - '0'); data[2] == '\r' {
			return n, 4
		} else if data[2]-'0' <= 9 && data[3] == '\r' {
			return 10*n + int64(data[2]-'0'), 5
		}
	}
	end := bytes.IndexByte(data[:min(len(data), maxLine)], '\r')
	switch {
	case end < 0 || end+1 == len(data):
		return 0, 0
	case end == 0 || end > 1+num.MaxIntLen:
		return notNumber, end + 2
	}
	n, err := num.ParseInt(string(data[1:end]))
	if err != nil {
		n = notNumber
	}
	return n, end + 2
}
