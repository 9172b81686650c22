package codec

import (
	"encoding"
	"encoding/gob"
	"encoding/json"
	"reflect"
)

// A marshaler is a pair of methods by which a type stores itself.
type marshaler struct {
	encoder, decoder reflect.Type
	encode           func(pointer reflect.Value) ([]byte, error)
	decode           func(pointer reflect.Value, data []byte) error
}

func newMarshaler[E, D any](encode func(E) ([]byte, error), decode func(D, []byte) error) *marshaler {
	return &marshaler{
		encoder: reflect.TypeFor[E](), decoder: reflect.TypeFor[D](),
		encode: func(pointer reflect.Value) ([]byte, error) {
			e, _ := reflect.TypeAssert[E](pointer)
			return encode(e)
		},
		decode: func(pointer reflect.Value, data []byte) error {
			d, _ := reflect.TypeAssert[D](pointer)
			return decode(d, data)
		},
	}
}

// marshalers has the more exact ones first.
var marshalers = []*marshaler{
	newMarshaler(encoding.BinaryMarshaler.MarshalBinary, encoding.BinaryUnmarshaler.UnmarshalBinary),
	newMarshaler(gob.GobEncoder.GobEncode, gob.GobDecoder.GobDecode),
	newMarshaler(encoding.TextMarshaler.MarshalText, encoding.TextUnmarshaler.UnmarshalText),
	newMarshaler(json.Marshaler.MarshalJSON, json.Unmarshaler.UnmarshalJSON),
}

// marshalerOf returns the type's own marshaler, or nil. One that an embedded field has would leave the other fields out.
func marshalerOf(typ reflect.Type) *marshaler {
	pointer := reflect.PointerTo(typ)
	for _, m := range marshalers {
		if pointer.Implements(m.encoder) && pointer.Implements(m.decoder) && !embeds(typ, m.encoder) && !embeds(typ, m.decoder) {
			return m
		}
	}
	return nil
}

func embeds(typ, methods reflect.Type) bool {
	if typ.Kind() != reflect.Struct {
		return false
	}
	for field := range typ.Fields() {
		if field.Anonymous && (field.Type.Implements(methods) || reflect.PointerTo(field.Type).Implements(methods)) {
			return true
		}
	}
	return false
}

func (m *marshaler) plan() *plan {
	pl := leafPlan(
		func(_ *items, buf []byte, value reflect.Value) ([]byte, error) {
			if isBlank(value) {
				return append(buf, cborNull), nil
			}
			data, err := m.encode(value.Addr())
			return appendString(buf, majorBytes, data), err
		},
		func(value reflect.Value, stored []byte) error {
			if stored == nil {
				return nil
			}
			return m.decode(value.Addr(), stored)
		})
	pl.nullable = true
	return pl
}
