package store

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
)

// A hasher hashes typed keys with a seed of its own.
type hasher[K comparable] struct {
	seed maphash.Seed
	word bool // K is a 64-bit integer, for which two multiplications cost a third of maphash
	salt salt
}

func newHasher[K comparable]() (hasher[K], error) {
	typ := reflect.TypeFor[K]()
	if bad := unusablePart(typ); bad != nil {
		return hasher[K]{}, fmt.Errorf("%w: key type %v: keys are strings, integers, bools, or arrays and structs of them, and %v is not",
			errs.ErrInvalid, typ, bad)
	}
	return hasher[K]{maphash.MakeSeed(), isInteger(typ) && typ.Size() == 8, salt{rand.Uint64(), rand.Uint64()}}, nil
}

func isInteger(typ reflect.Type) bool {
	return reflect.Int <= typ.Kind() && typ.Kind() <= reflect.Uintptr
}

// unusablePart finds what makes equal-looking keys unequal, or meaningless in another process: floats, pointers, interfaces.
func unusablePart(typ reflect.Type) reflect.Type {
	switch kind := typ.Kind(); {
	case kind == reflect.Array:
		return unusablePart(typ.Elem())
	case kind == reflect.Struct:
		for field := range typ.Fields() {
			if bad := unusablePart(field.Type); bad != nil {
				return bad
			}
		}
		return nil
	case kind == reflect.String || kind == reflect.Bool || isInteger(typ):
		return nil
	}
	return typ
}

// Hash returns the key's hash. The table leaves its low 16 bits to choosing shards and stripes.
func (h *hasher[K]) Hash(key K) uint64 {
	if unsafe.Sizeof(key) == 8 && h.word {
		return h.salt.mix(*(*uint64)(unsafe.Pointer(&key)))
	}
	return maphash.Comparable(h.seed, key)
}

type salt [2]uint64

func (s *salt) mix(x uint64) uint64 {
	return fold(fold(x^s[0], bits.RotateLeft64(x, 32)^s[1]), 0x9e3779b97f4a7c15)
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}
