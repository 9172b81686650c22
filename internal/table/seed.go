package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// Seed hashes keys so that nobody can choose ones that collide. Its hashes mean nothing in another process.
//
// Integers and short strings take two or three wide multiplications, each of words masked by secrets. That is a third of
// what maphash costs, which takes everything else.
type Seed struct {
	secrets [4]uint64
	other   maphash.Seed
}

// NewSeed returns a random seed.
func NewSeed() Seed {
	return Seed{[4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}, maphash.MakeSeed()}
}

const spread = 0x9e3779b97f4a7c15

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Word hashes an integer.
func (s *Seed) Word(x uint64) uint64 {
	return fold(fold(x^s.secrets[0], bits.RotateLeft64(x, 32)^s.secrets[1]), spread)
}

// String hashes a string. It reads a short one from both ends, so the words may overlap.
func (s *Seed) String(text string) uint64 {
	var head, tail, middle uint64
	le, n := binary.LittleEndian, len(text)
	switch b := unsafe.Slice(unsafe.StringData(text), n); {
	case n > 32:
		return maphash.String(s.other, text)
	case n >= 8:
		if head, tail = le.Uint64(b), le.Uint64(b[n-8:]); n > 16 {
			middle = fold(le.Uint64(b[8:])^s.secrets[2], le.Uint64(b[n-16:])^s.secrets[3])
		}
	case n >= 4:
		head, tail = uint64(le.Uint32(b)), uint64(le.Uint32(b[n-4:]))
	case n > 0:
		head, tail = uint64(b[0])<<8|uint64(b[n/2]), uint64(b[n-1])
	}
	return fold(fold(head^s.secrets[0], tail^s.secrets[1])^middle+uint64(n), spread)
}

// Comparable hashes any other key.
func Comparable[K comparable](s *Seed, key K) uint64 { return maphash.Comparable(s.other, key) }
