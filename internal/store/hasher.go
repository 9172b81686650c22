package store

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/table"
)

// A hasher hashes typed keys with a seed of its own.
type hasher[K comparable] struct {
	seed       table.Seed
	word, text bool // K is a 64-bit integer; a string
}

func newHasher[K comparable]() (hasher[K], error) {
	typ := reflect.TypeFor[K]()
	if bad := unusablePart(typ); bad != nil {
		return hasher[K]{}, fmt.Errorf("%w: key type %v: keys are strings, integers, bools, or arrays and structs of them, and %v is not",
			errs.ErrInvalid, typ, bad)
	}
	return hasher[K]{table.NewSeed(), isInteger(typ) && typ.Size() == 8, typ.Kind() == reflect.String}, nil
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
	switch {
	case unsafe.Sizeof(key) == 8 && h.word:
		return h.seed.Word(*(*uint64)(unsafe.Pointer(&key)))
	case unsafe.Sizeof(key) == unsafe.Sizeof("") && h.text:
		return h.seed.String(*(*string)(unsafe.Pointer(&key)))
	}
	return table.Comparable(&h.seed, key)
}
