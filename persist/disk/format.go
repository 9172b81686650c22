package disk

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/seawall/seawall/persist"
)

const (
	formatVersion = 1

	segmentMagic  = "SEAWALLL"
	snapshotMagic = "SEAWALLS"

	versionOffset   = 8
	checksumOffset  = 48
	headerSize      = 56
	frameHeaderSize = 16

	frameMark = 0xA5 << 24
)

var le = binary.LittleEndian

// A header begins every file.
type header struct{ number, parent, salt, position uint64 }

func (h header) encode(magic string) []byte {
	b := append(make([]byte, 0, headerSize), magic...)
	for _, field := range []uint64{formatVersion, h.number, h.parent, h.salt, h.position} {
		b = le.AppendUint64(b, field)
	}
	return le.AppendUint64(b, xxhash.Sum64(b))
}

// decodeHeader reads the start of a file, padded with zeros to headerSize or more. An error that is no
// persist.DamageError means a newer format.
func decodeHeader(file, magic string, b []byte) (header, error) {
	h := header{le.Uint64(b[16:]), le.Uint64(b[24:]), le.Uint64(b[32:]), le.Uint64(b[40:])}
	want := h.encode(magic)
	if bytes.HasPrefix(b, want) {
		return h, nil
	}
	damage := &persist.DamageError{File: file, Err: errHeader}
	if version := le.Uint64(b[versionOffset:]); version > formatVersion && bytes.HasPrefix(b, []byte(magic)) {
		if !bytes.Equal(b[checksumOffset:headerSize], want[checksumOffset:]) {
			return header{}, fmt.Errorf("%s, offset %d: %w (version %d; this program reads version %d): upgrade Seawall",
				file, versionOffset, errNewerFormat, version, formatVersion)
		}
		damage.Offset = versionOffset
		damage.Err = fmt.Errorf("%w: it claims the newer version %d, but has the checksum of version %d", errHeader, version, formatVersion)
	}
	return header{}, damage
}

// A frame describes a body. It is computed apart from its place in a file, which only a lock can settle.
type frame struct{ zeros, length, sum uint32 }

func describe(body []byte) frame {
	return frame{zeros: uint32(countZeros(body)), length: uint32(len(body)), sum: uint32(xxhash.Sum64(body))}
}

// encode fills b with the header of the frame at offset.
func (f frame) encode(b []byte, salt uint64, offset int64) {
	// The hash loads whole words, and would stall on one that was stored in halves.
	word := uint64(bits.ReverseBytes32(f.zeros^frameMark)) | uint64(f.length)<<32
	var h [20]byte
	le.PutUint64(h[:], uint64(offset))
	le.PutUint64(h[8:], word)
	le.PutUint32(h[16:], f.sum)
	le.PutUint64(b, word)
	le.PutUint64(b[8:], uint64(f.sum)|(xxhash.Sum64(h[:])^salt)<<32)
}

// impliedSalt returns the frame whose header begins b, and the salt with which it is valid at offset.
func impliedSalt(b []byte, offset int64) (frame, uint64) {
	f := frame{binary.BigEndian.Uint32(b) ^ frameMark, le.Uint32(b[4:]), le.Uint32(b[8:])}
	var unsalted [frameHeaderSize]byte
	f.encode(unsalted[:], 0, offset)
	return f, uint64(le.Uint32(unsalted[12:]) ^ le.Uint32(b[12:]))
}

// decodeFrame reads a frame's header from the start of b, which is at offset in its file.
func decodeFrame(b []byte, salt uint64, offset int64) (f frame, ok bool) {
	if len(b) < frameHeaderSize || b[0] < 0x80 {
		return f, false
	}
	f, implied := impliedSalt(b, offset)
	return f, uint32(implied) == uint32(salt)
}

func (f frame) matches(body []byte) bool { return uint32(xxhash.Sum64(body)) == f.sum }

func countZeros(b []byte) int { return bytes.Count(b, []byte{0}) }

func allZero(b []byte) bool { return countZeros(b) == len(b) }
