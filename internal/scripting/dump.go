package scripting

import (
	"encoding/binary"
	"hash/crc64"

	"github.com/seawall/seawall/internal/command"
)

// FUNCTION DUMP has Redis's format, so libraries move between the two:
//
//	(0xF5, a library's source as a string)...  version: 2 bytes  CRC-64 of all before it: 8 bytes
//
// A string is a length and its bytes, or 0xC3, two lengths (packed, then plain), and LZF. A length has 6 or 14 bits
// after a tag of two, or follows the byte 0x80 in 32.
const (
	libraryMark = 0xF5
	packedMark  = 0xC3
	longMark    = 0x80
	dumpVersion = 11
	footerSize  = 10
)

func checksum(payload []byte) uint64 {
	const jones = 0x95AC9329AC4BC9B5
	return ^crc64.Update(^uint64(0), crc64.MakeTable(jones), payload)
}

func dumpLibraries(sources []string) string {
	var payload []byte
	for _, source := range sources {
		payload = binary.BigEndian.AppendUint32(append(payload, libraryMark, longMark), uint32(len(source)))
		payload = append(payload, source...)
	}
	payload = binary.LittleEndian.AppendUint16(payload, dumpVersion)
	return string(binary.LittleEndian.AppendUint64(payload, checksum(payload)))
}

func readLibraries(dump string) (sources []string, err error) {
	payload, end := []byte(dump), len(dump)-footerSize
	if end < 0 || binary.LittleEndian.Uint16(payload[end:]) > dumpVersion ||
		binary.LittleEndian.Uint64(payload[end+2:]) != checksum(payload[:end+2]) {
		return nil, command.Error("ERR DUMP payload version or checksum are wrong")
	}
	for r := (&dumpReader{rest: payload[:end]}); len(r.rest) > 0; {
		if r.byte() != libraryMark {
			return nil, command.Error("ERR given type is not a function")
		}
		if sources = append(sources, string(r.string())); r.broken {
			return nil, command.Error("ERR Failed loading library payload")
		}
	}
	return sources, nil
}

// A dumpReader gives zeros once it is broken.
type dumpReader struct {
	rest   []byte
	broken bool
}

func (r *dumpReader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.rest, r.broken = nil, true
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

// number reads so many bytes, the highest first.
func (r *dumpReader) number(size uint64) (n uint64) {
	for _, b := range r.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *dumpReader) byte() uint64 { return r.number(1) }

func (r *dumpReader) length() uint64 {
	switch first := r.byte(); {
	case first < 0x40:
		return first
	case first < longMark:
		return first&0x3F<<8 | r.byte()
	case first == longMark:
		return r.number(4)
	}
	r.broken = true
	return 0
}

func (r *dumpReader) string() []byte {
	if len(r.rest) == 0 || r.rest[0] != packedMark {
		return r.take(r.length())
	}
	r.byte()
	packedSize, size := r.length(), r.length()
	plain, ok := unpack(r.take(packedSize), min(size, maxScriptBytes))
	r.broken = r.broken || !ok
	return plain
}

// unpack expands LZF, and reports whether that gave size bytes.
func unpack(packed []byte, size uint64) (plain []byte, ok bool) {
	r := dumpReader{rest: packed}
	for len(r.rest) > 0 && uint64(len(plain)) <= size {
		control := r.byte()
		n := control >> 5
		if n == 0 {
			plain = append(plain, r.take(control+1)...)
			continue
		} else if n == 7 {
			n += r.byte()
		}
		back := int(control&0x1F<<8|r.byte()) + 1
		if back > len(plain) {
			return nil, false
		}
		for range n + 2 {
			plain = append(plain, plain[len(plain)-back])
		}
	}
	return plain, !r.broken && uint64(len(plain)) == size
}
