package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// A key has one encoding, which also tells its type. It is "s:" and a string, "i:" and a decimal integer, or "b:" and
// true or false. For an array or a struct it is eight hex digits, a hash of the paths and classes of its leaves, then a
// colon and the leaves. Each leaf but the last has its length and a colon before it.
type keyPlan struct {
	prefix string
	leaves []keyLeaf
}

type keyLeaf struct {
	offset uintptr
	typ    reflect.Type
}

func newKeyPlan(typ reflect.Type) keyPlan {
	var (
		p     keyPlan
		shape strings.Builder
	)
	p.add(typ, 0, "", &shape)
	if p.prefix = shape.String(); typ.Kind() == reflect.Struct || typ.Kind() == reflect.Array {
		p.prefix = fmt.Sprintf("%08x:", uint32(xxhash.Sum64String(p.prefix)))
	}
	return p
}

func (p *keyPlan) add(typ reflect.Type, offset uintptr, path string, shape *strings.Builder) {
	class := "i:"
	switch typ.Kind() {
	case reflect.Array:
		for i := range typ.Len() {
			p.add(typ.Elem(), offset+uintptr(i)*typ.Elem().Size(), path+"[]", shape)
		}
		return
	case reflect.Struct:
		for field := range typ.Fields() {
			if holdsData(field) {
				p.add(field.Type, offset+field.Offset, path+"."+field.Name+" ", shape)
			}
		}
		return
	case reflect.String:
		class = "s:"
	case reflect.Bool:
		class = "b:"
	default:
	}
	shape.WriteString(path + class)
	p.leaves = append(p.leaves, keyLeaf{offset, typ})
}

// in goes by address, to reach unexported fields too.
func (l keyLeaf) in(key unsafe.Pointer) reflect.Value {
	return reflect.NewAt(l.typ, unsafe.Add(key, l.offset)).Elem()
}

// AppendKey appends the key's encoding to buf.
func (c *Codec[K, V]) AppendKey(buf []byte, key *K) []byte {
	buf = append(buf, c.keys.prefix...)
	for i, leaf := range c.keys.leaves {
		start := len(buf)
		switch v := leaf.in(unsafe.Pointer(key)); {
		case v.CanInt():
			buf = strconv.AppendInt(buf, v.Int(), 10)
		case v.CanUint():
			buf = strconv.AppendUint(buf, v.Uint(), 10)
		case v.Kind() == reflect.Bool:
			buf = strconv.AppendBool(buf, v.Bool())
		default:
			buf = append(buf, v.String()...)
		}
		if i < len(c.keys.leaves)-1 {
			var length [21]byte
			buf = slices.Insert(buf, start, append(strconv.AppendInt(length[:0], int64(len(buf)-start), 10), ':')...)
		}
	}
	return buf
}

// DecodeKey fills key, or fails if data is not the encoding of a K.
func (c *Codec[K, V]) DecodeKey(data string, key *K) error {
	// Whatever goes wrong here gives a key with another encoding.
	rest := strings.TrimPrefix(data, c.keys.prefix)
	for i, leaf := range c.keys.leaves {
		text := rest
		if i < len(c.keys.leaves)-1 {
			length, after, _ := strings.Cut(rest, ":")
			n, _ := strconv.Atoi(length)
			n = min(max(n, 0), len(after))
			text, rest = after[:n], after[n:]
		}
		switch v := leaf.in(unsafe.Pointer(key)); {
		case v.CanInt():
			n, _ := strconv.ParseInt(text, 10, 64)
			v.SetInt(n)
		case v.CanUint():
			n, _ := strconv.ParseUint(text, 10, 64)
			v.SetUint(n)
		case v.Kind() == reflect.Bool:
			v.SetBool(text == "true")
		default:
			v.SetString(strings.Clone(text))
		}
	}
	var buf [64]byte
	if string(c.AppendKey(buf[:0], key)) != data {
		return fmt.Errorf("the key type has changed: it is not a %v", reflect.TypeFor[K]())
	}
	return nil
}
