package codec

import (
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// leafPlan is the plan for a type that is stored as a W.
func leafPlan[W any](out encoder, in func(value reflect.Value, stored W) error) *plan {
	return &plan{
		wire: reflect.TypeFor[W](),
		out:  out,
		in:   func(_ *pass, value, wire reflect.Value) error { return in(value, *as[W](wire)) },
	}
}

// as returns the address of a value whose underlying type is T's.
func as[T any](value reflect.Value) *T { return (*T)(unsafe.Pointer(value.UnsafeAddr())) }

// samePlan is the plan for a type whose underlying type is W.
func samePlan[W any](typ reflect.Type) *plan {
	pl := leafPlan(encodeScalar, func(value reflect.Value, stored W) error {
		*as[W](value) = stored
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
	return leafPlan(encodeScalar, func(value reflect.Value, stored float64) error {
		value.SetFloat(stored)
		return checkFloat32(typ, stored)
	})
}

func complexPlan(typ reflect.Type) *plan {
	return leafPlan(encodeScalar, func(value reflect.Value, stored []float64) error {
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
		func(_ *items, buf []byte, value reflect.Value) ([]byte, error) {
			t := as[time.Time](value)
			zone, offset := t.Zone()
			if t.Location() == time.Local {
				zone = localZone
			}
			buf = appendInt(appendInt(append(buf, majorArray|4), t.Unix()), int64(t.Nanosecond()))
			return appendString(appendInt(buf, int64(offset)), majorText, zone), nil
		},
		func(value reflect.Value, stored instant) error {
			*as[time.Time](value) = stored.time()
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
