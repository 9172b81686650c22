package codec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

// A copier copies between a value and its wire form. Both are addressable, and the target is zero.
type copier func(p *pass, value, wire reflect.Value) error

// A plan is how one type is copied out to its wire type, and in again.
type plan struct {
	wire     reflect.Type
	out, in  copier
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
		pl = referencePlan(typ)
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
	pl.out = func(p *pass, value, wire reflect.Value) error {
		item, err := p.marshal(pl.body, value)
		if err != nil {
			return err
		}
		index, err := p.enc.Marshal(len(p.items))
		p.items = append(p.items, item)
		wire.SetBytes(index)
		return err
	}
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
		out: func(p *pass, value, wire reflect.Value) error {
			if value.IsNil() {
				return nil
			}
			wire.Set(reflect.New(target))
			return elem.out(p, value.Elem(), inside(wire))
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
	pl.out = func(p *pass, value, wire reflect.Value) error {
		switch {
		case isSlice && value.IsNil():
		case elem.plain:
			wire.Set(value.Slice(0, value.Len()))
		default:
			wire.Set(reflect.MakeSlice(pl.wire, value.Len(), value.Len()))
			return copyEach(p, elem.out, value, wire)
		}
		return nil
	}
	pl.in = func(p *pass, value, wire reflect.Value) error {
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
		return copyEach(p, elem.in, value, wire)
	}
	return pl
}

func copyEach(p *pass, each copier, value, wire reflect.Value) error {
	for i := range value.Len() {
		if err := each(p, value.Index(i), wire.Index(i)); err != nil {
			return err
		}
	}
	return nil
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
	copyPair := func(p *pass, copyKey, copyElem copier, k, v, pair reflect.Value) error {
		if err := copyKey(p, k, pair.Field(1)); err != nil {
			return err
		}
		return copyElem(p, v, pair.Field(2))
	}
	return &plan{
		wire: pairs, nullable: true,
		out: func(p *pass, value, wire reflect.Value) (err error) {
			if value.IsNil() {
				return nil
			}
			wire.Set(reflect.MakeSlice(pairs, value.Len(), value.Len()))
			for i, at := 0, value.MapRange(); err == nil && at.Next(); i++ {
				k, v := newPair(value) // not reused: the wire form may point into them
				k.SetIterKey(at)
				v.SetIterValue(at)
				err = copyPair(p, key.out, elem.out, k, v, wire.Index(i))
			}
			return err
		},
		in: func(p *pass, value, wire reflect.Value) error {
			if wire.IsNil() {
				return nil
			}
			value.Set(reflect.MakeMapWithSize(value.Type(), wire.Len()))
			for i := range wire.Len() {
				k, v := newPair(value)
				if err := copyPair(p, key.in, elem.in, k, v, wire.Index(i)); err != nil {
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

// wirePrefix makes any field's name an exported one.
const wirePrefix = "F"

func (f *format) structPlan(typ reflect.Type) *plan {
	var (
		fields, wireFields []reflect.StructField
		plans              []*plan
	)
	for field := range typ.Fields() {
		if !holdsData(field) {
			continue
		}
		pl := f.planFor(field.Type)
		if pl.wire.Kind() == reflect.Float64 || isTime(field.Type) {
			pl = presencePlan(pl)
		}
		fields, plans = append(fields, field), append(plans, pl)
		wireFields = append(wireFields, reflect.StructField{
			Name: wirePrefix + field.Name, Type: pl.wire, Tag: reflect.StructTag(`cbor:"` + field.Name + `,omitzero"`),
		})
	}
	// Going by address also reaches embedded fields of unexported types.
	fieldOf := func(value reflect.Value, i int) reflect.Value {
		return reflect.NewAt(fields[i].Type, unsafe.Add(value.Addr().UnsafePointer(), fields[i].Offset)).Elem()
	}
	return &plan{
		wire: reflect.StructOf(wireFields),
		out: func(p *pass, value, wire reflect.Value) (err error) {
			for i := 0; err == nil && i < len(plans); i++ {
				if field := fieldOf(value, i); !isBlank(field) {
					err = plans[i].out(p, field, wire.Field(i))
				}
			}
			return err
		},
		in: func(p *pass, value, wire reflect.Value) (err error) {
			for i := 0; err == nil && i < len(plans); i++ {
				if stored := wire.Field(i); !stored.IsZero() {
					err = plans[i].in(p, fieldOf(value, i), stored)
				}
			}
			return err
		},
	}
}

// presencePlan is for a field whose wire form can look zero when it is not: negative zero, or the Unix epoch.
func presencePlan(pl *plan) *plan {
	return &plan{
		wire: reflect.PointerTo(pl.wire),
		out: func(p *pass, value, wire reflect.Value) error {
			wire.Set(reflect.New(pl.wire))
			return pl.out(p, value, wire.Elem())
		},
		in: func(p *pass, value, wire reflect.Value) error { return pl.in(p, value, wire.Elem()) },
	}
}

// isBlank is IsZero for an addressable value, except that a negative zero is not blank.
func isBlank(value reflect.Value) bool {
	memory := unsafe.Slice((*byte)(value.Addr().UnsafePointer()), value.Type().Size())
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}
