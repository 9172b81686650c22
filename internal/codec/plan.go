package codec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// A copier copies a value's wire form into it. Both are addressable, and the value is zero.
type copier func(p *pass, value, wire reflect.Value) error

// A plan is how one type is encoded, and copied in from its wire type.
type plan struct {
	wire     reflect.Type
	out      encoder
	in       copier
	nullable bool  // it can be encoded as null
	plain    bool  // the wire type is the type itself
	body     *plan // of a recursive type, whose own plan only refers to an item
}

// planFor needs a type without an obstacle.
func (f *format) planFor(typ reflect.Type) *plan {
	if pl := f.plans[typ]; pl != nil {
		return pl
	}
	var pl *plan
	switch m := marshalerOf(typ); {
	case isTime(typ):
		pl = timePlan()
	case m != nil && obstacleInside(typ, "", map[reflect.Type]bool{}) != "":
		pl, f.fallible = m.plan(), true
	case typ.Name() != "" && reaches(typ, typ, map[reflect.Type]bool{}):
		pl, f.recursive = referencePlan(typ), true
		f.plans[typ] = pl
		pl.body = f.planByKind(typ)
	default:
		pl = f.planByKind(typ)
	}
	f.plans[typ] = pl
	return pl
}

func (f *format) planByKind(typ reflect.Type) *plan {
	switch typ.Kind() {
	case reflect.Pointer:
		return pointerPlan(f.planFor(typ.Elem()))
	case reflect.Slice, reflect.Array:
		return listPlan(typ, f.planFor(typ.Elem()))
	case reflect.Map:
		key := f.planFor(typ.Key())
		f.fallible = f.fallible || !key.plain // distinct keys may come back equal
		return mapPlan(key, f.planFor(typ.Elem()))
	case reflect.Struct:
		return f.structPlan(typ)
	default:
		return scalars[typ.Kind()](typ)
	}
}

// referencePlan keeps the encoding of a recursive type flat, as no wire type can refer to itself.
func referencePlan(typ reflect.Type) *plan {
	kind := typ.Kind()
	pl := &plan{wire: reflect.TypeFor[cbor.RawMessage](), nullable: kind != reflect.Struct && kind != reflect.Array}
	pl.out = func(p *items, buf []byte, value reflect.Value) ([]byte, error) { return p.add(pl.body, buf, value) }
	pl.in = func(p *pass, value, wire reflect.Value) error {
		var index *uint64
		if p.dec.Unmarshal(wire.Bytes(), &index) != nil || index == nil { // stored before the type became recursive
			return p.unmarshal(pl.body, wire.Bytes(), value)
		}
		return p.unmarshalItem(pl.body, *index, value)
	}
	return pl
}

func pointerPlan(elem *plan) *plan {
	target, inside := elem.wire, reflect.Value.Elem
	if elem.nullable {
		target, inside = reflect.ArrayOf(1, elem.wire), func(wire reflect.Value) reflect.Value { return wire.Elem().Index(0) }
	}
	return &plan{
		wire: reflect.PointerTo(target), nullable: true,
		out: func(p *items, buf []byte, value reflect.Value) ([]byte, error) {
			if value.IsNil() {
				return append(buf, cborNull), nil
			}
			if elem.nullable {
				buf = append(buf, majorArray|1)
			}
			return elem.out(p, buf, value.Elem())
		},
		in: func(p *pass, value, wire reflect.Value) error {
			if wire.IsNil() {
				return nil
			}
			value.Set(reflect.New(value.Type().Elem()))
			return elem.in(p, value.Elem(), inside(wire))
		},
	}
}

// listPlan gives an array a slice as its wire type, since the library would cut a longer one short without a word.
func listPlan(typ reflect.Type, elem *plan) *plan {
	isSlice := typ.Kind() == reflect.Slice
	pl := &plan{wire: reflect.SliceOf(elem.wire), nullable: isSlice}
	pl.out = func(p *items, buf []byte, value reflect.Value) (_ []byte, err error) {
		switch {
		case isSlice && value.IsNil():
			return append(buf, cborNull), nil
		case typ.Elem().Kind() == reflect.Uint8:
			return appendString(buf, majorBytes, value.Bytes()), nil
		}
		buf = appendHead(buf, majorArray, uint64(value.Len()))
		for i := 0; err == nil && i < value.Len(); i++ {
			buf, err = elem.out(p, buf, value.Index(i))
		}
		return buf, err
	}
	pl.in = func(p *pass, value, wire reflect.Value) (err error) {
		switch {
		case wire.IsNil():
			return nil
		case !isSlice && wire.Len() != value.Len():
			return fmt.Errorf("%d stored elements do not fit %v", wire.Len(), typ)
		case isSlice && elem.plain:
			value.Set(wire)
			return nil
		case isSlice:
			value.Set(reflect.MakeSlice(typ, wire.Len(), wire.Len()))
		}
		for i := 0; err == nil && i < value.Len(); i++ {
			err = elem.in(p, value.Index(i), wire.Index(i))
		}
		return err
	}
	return pl
}

var errEqualKeys = errors.New("two keys of a map within it are equal once decoded")

func mapPlan(key, elem *plan) *plan {
	pairs := reflect.SliceOf(reflect.StructOf([]reflect.StructField{
		{Name: "_", PkgPath: "codec", Type: reflect.TypeFor[struct{}](), Tag: `cbor:",toarray"`},
		{Name: "Key", Type: key.wire},
		{Name: "Value", Type: elem.wire},
	}))
	newPair := func(m reflect.Value) (k, v reflect.Value) {
		return reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	}
	return &plan{
		wire: pairs, nullable: true,
		out: func(p *items, buf []byte, value reflect.Value) (_ []byte, err error) {
			if value.IsNil() {
				return append(buf, cborNull), nil
			}
			buf = appendHead(buf, majorArray, uint64(value.Len()))
			k, v := newPair(value)
			for at := value.MapRange(); err == nil && at.Next(); {
				k.SetIterKey(at)
				v.SetIterValue(at)
				if buf, err = key.out(p, append(buf, majorArray|2), k); err == nil {
					buf, err = elem.out(p, buf, v)
				}
			}
			return buf, err
		},
		in: func(p *pass, value, wire reflect.Value) error {
			if wire.IsNil() {
				return nil
			}
			value.Set(reflect.MakeMapWithSize(value.Type(), wire.Len()))
			for i := range wire.Len() {
				k, v := newPair(value)
				if err := cmp.Or(key.in(p, k, wire.Index(i).Field(1)), elem.in(p, v, wire.Index(i).Field(2))); err != nil {
					return err
				}
				if value.SetMapIndex(k, v); value.Len() <= i {
					return errEqualKeys
				}
			}
			return nil
		},
	}
}
