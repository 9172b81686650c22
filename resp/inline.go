package resp

import (
	"bytes"
	"encoding/hex"
	"strings"
)

// inline returns the request that is the first line of data, as a person types it, and the line's size, which is 0 if
// its end has not arrived.
func inline(data []byte, maxBulk int64) (args []string, size int, err error) {
	end := bytes.IndexByte(data[:min(len(data), maxLine+1)], '\n')
	if end < 0 {
		if len(data) > maxLine {
			err = protocolError("too big inline request")
		}
		return nil, 0, err
	}
	line := bytes.TrimSuffix(data[:end], []byte("\r"))
	for {
		if line = bytes.TrimLeft(line, spaces); len(line) == 0 {
			return args, end + 1, nil
		}
		word, rest, ok := cutWord(line)
		if !ok {
			return nil, 0, protocolError("unbalanced quotes in request")
		}
		if int64(len(word)) > maxBulk {
			return nil, 0, protocolError("too big inline request")
		}
		args, line = append(args, string(word)), rest
	}
}

const spaces = " \t\r\n\v\f"

// cutWord takes the first word of line. A quote may open anywhere in it, and must close at its end.
func cutWord(line []byte) (word, rest []byte, ok bool) {
	i := bytes.IndexAny(line, " \t\r\"'")
	if i < 0 {
		return line, nil, true
	}
	word, quote, rest := line[:i:i], line[i], line[i+1:]
	if quote != '"' && quote != '\'' {
		return word, rest, true
	}
	for len(rest) > 0 {
		if rest[0] == quote {
			return word, rest[1:], len(rest) == 1 || strings.IndexByte(spaces, rest[1]) >= 0
		}
		b, size := unescape(rest, quote)
		word, rest = append(word, b), rest[size:]
	}
	return nil, nil, false
}

// unescape returns the first byte that quoted text stands for, and how many it is written with.
func unescape(text []byte, quote byte) (b byte, size int) {
	if text[0] != '\\' || len(text) == 1 || quote == '\'' && text[1] != quote {
		return text[0], 1
	}
	if len(text) >= 4 && text[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", text[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return text[1], 2
}
