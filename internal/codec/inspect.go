package codec

import (
	"fmt"
	"io"
	"iter"
	"reflect"
	"time"

	"github.com/cespare/xxhash/v2"
)

func isTime(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct && typ.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// holdsData reports whether a field is more than padding or a marker.
func holdsData(field reflect.StructField) bool { return field.Name != "_" && field.Type.Size() > 0 }

// parts yields the types that typ is made of, each with its step in a path.
func parts(typ reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		switch typ.Kind() {
		case reflect.Pointer:
			yield("", typ.Elem())
		case reflect.Slice, reflect.Array:
			yield("[]", typ.Elem())
		case reflect.Map:
			_ = yield("[key]", typ.Key()) && yield("[]", typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if holdsData(field) && !yield("."+field.Name, field.Type) {
					return
				}
			}
		default:
		}
	}
}

// obstacle says what keeps a value of typ from coming back whole, or returns "".
func obstacle(typ reflect.Type, path string, seen map[reflect.Type]bool) string {
	if seen[typ] || isTime(typ) || marshalerOf(typ) != nil {
		return ""
	}
	seen[typ] = true
	return obstacleInside(typ, path, seen)
}

// obstacleInside is obstacle without the help of typ's own marshaler.
func obstacleInside(typ reflect.Type, path string, seen map[reflect.Type]bool) string {
	switch kind := typ.Kind(); kind {
	case reflect.Interface:
		return path + " is an interface"
	case reflect.Func, reflect.Chan, reflect.Uintptr, reflect.UnsafePointer:
		return fmt.Sprintf("%s is of kind %v", path, kind)
	case reflect.Struct:
		for field := range typ.Fields() {
			if holdsData(field) && !field.IsExported() && !field.Anonymous {
				return path + "." + field.Name + " is unexported"
			}
		}
	default:
	}
	for step, part := range parts(typ) {
		if problem := obstacle(part, path+step, seen); problem != "" {
			return problem
		}
	}
	return ""
}

// reaches reports whether a value of typ can hold one of target.
func reaches(typ, target reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[typ] {
		return false
	}
	seen[typ] = true
	for _, part := range parts(typ) {
		if part == target || reaches(part, target, seen) {
			return true
		}
	}
	return false
}

// Fingerprint changes with version, with the type of a custom codec, and with any name, tag or type within K or V. It is
// the same in every process.
func (c *Codec[K, V]) Fingerprint(version string) uint64 {
	digest, seen := xxhash.New(), map[reflect.Type]bool{}
	_, _ = fmt.Fprintf(digest, "%q %T", version, c.custom)
	describe(digest, reflect.TypeFor[K](), seen)
	describe(digest, reflect.TypeFor[V](), seen)
	return digest.Sum64()
}

func describe(w io.Writer, typ reflect.Type, seen map[reflect.Type]bool) {
	_, _ = fmt.Fprintf(w, "(%s %v %v", typ.PkgPath(), typ, typ.Kind())
	if !seen[typ] && !isTime(typ) {
		seen[typ] = true
		switch typ.Kind() {
		case reflect.Array:
			_, _ = fmt.Fprint(w, typ.Len())
		case reflect.Struct:
			for field := range typ.Fields() {
				_, _ = fmt.Fprintf(w, "%q", field.Tag)
			}
		default:
		}
		for step, part := range parts(typ) {
			_, _ = io.WriteString(w, step)
			describe(w, part, seen)
		}
	}
	_, _ = io.WriteString(w, ")")
}
