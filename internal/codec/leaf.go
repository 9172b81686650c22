package codec

import (
	"encoding"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"
)

// leafPlan is the plan for a type that is stored as a W.
func leafPlan[W any](out func(value reflect.Value) (W, error), in func(value reflect.Value, stored W) error) *plan {
	return &plan{
		wire: reflect.TypeFor[W](),
		out: func(_ *pass, value, wire reflect.Value) (err error) {
			*(*W)(wire.Addr().UnsafePointer()), err = out(value)
			return err
		},
		in: func(_ *pass, value, wire reflect.Value) error { return in(value, *(*W)(wire.Addr().UnsafePointer())) },
	}
}

// samePlan is the plan for a type whose underlying type is W.
func samePlan[W any](typ reflect.Type) *plan {
	pl := leafPlan(
		func(value reflect.Value) (W, error) { return *(*W)(value.Addr().UnsafePointer()), nil },
		func(value reflect.Value, stored W) error {
			*(*W)(value.Addr().UnsafePointer()) = stored
			return nil
		})
	pl.plain = typ == pl.wire
	return pl
}

var scalars = map[reflect.Kind]func(reflect.Type) *plan{
	reflect.Bool: samePlan[bool], reflect.String: samePlan[string], reflect.Float64: samePlan[float64],
	reflect.Int: samePlan[int], reflect.Int8: samePlan[int8], reflect.Int16: samePlan[int16],
	reflect.Int32: samePlan[int32], reflect.Int64: samePlan[int64],
	reflect.Uint: samePlan[uint], reflect.Uint8: samePlan[uint8], reflect.Uint16: samePlan[uint16],
	reflect.Uint32: samePlan[uint32], reflect.Uint64: samePlan[uint64],
	reflect.Float32: float32Plan, reflect.Complex64: complexPlan, reflect.Complex128: complexPlan,
}

func scalarPlan(typ reflect.Type) *plan { return scalars[typ.Kind()](typ) }

// checkFloat32 refuses what was stored from a wider type and would be rounded.
func checkFloat32(typ reflect.Type, stored ...float64) error {
	for _, x := range stored {
		if float64(float32(x)) != x && !math.IsNaN(x) {
			return fmt.Errorf("the stored %v does not fit %v", x, typ)
		}
	}
	return nil
}

func float32Plan(typ reflect.Type) *plan {
	return leafPlan(
		func(value reflect.Value) (float64, error) { return value.Float(), nil },
		func(value reflect.Value, stored float64) error {
			value.SetFloat(stored)
			return checkFloat32(typ, stored)
		})
}

func complexPlan(typ reflect.Type) *plan {
	return leafPlan(
		func(value reflect.Value) ([]float64, error) {
			return []float64{real(value.Complex()), imag(value.Complex())}, nil
		},
		func(value reflect.Value, stored []float64) error {
			if len(stored) != 2 {
				return fmt.Errorf("%d stored elements do not fit %v", len(stored), typ)
			}
			if value.SetComplex(complex(stored[0], stored[1])); typ.Kind() == reflect.Complex64 {
				return checkFloat32(typ, stored...)
			}
			return nil
		})
}

// An instant is a time.Time of any year and offset, which RFC 3339 is not.
type instant struct {
	_             struct{} `cbor:",toarray"`
	Seconds, Nano int64
	Offset        int
	Zone          string
}

const localZone = "Local"

func timePlan() *plan {
	return leafPlan(
		func(value reflect.Value) (instant, error) {
			t := *(*time.Time)(value.Addr().UnsafePointer())
			zone, offset := t.Zone()
			if t.Location() == time.Local {
				zone = localZone
			}
			return instant{Seconds: t.Unix(), Nano: int64(t.Nanosecond()), Offset: offset, Zone: zone}, nil
		},
		func(value reflect.Value, stored instant) error {
			*(*time.Time)(value.Addr().UnsafePointer()) = stored.time()
			return nil
		})
}

func (i instant) time() time.Time {
	t := time.Unix(i.Seconds, i.Nano)
	switch _, local := t.Zone(); {
	case i.Zone == "UTC" && i.Offset == 0:
		return t.UTC()
	case i.Zone != localZone:
		return t.In(time.FixedZone(i.Zone, i.Offset))
	case i.Offset != local:
		return t.In(time.FixedZone("", i.Offset))
	}
	return t
}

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
		func(value reflect.Value) ([]byte, error) {
			if isBlank(value) {
				return nil, nil
			}
			data, err := m.encode(value.Addr())
			return append([]byte{}, data...), err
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
