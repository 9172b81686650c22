package codec

import (
	"reflect"
	"slices"
	"unsafe"
)

// wirePrefix makes any field's name an exported one.
const wirePrefix = "F"

// A field is one that holds data.
type field struct {
	*plan
	name     string
	index    int
	exported bool
}

func (f *field) of(value reflect.Value) reflect.Value {
	if value = value.Field(f.index); f.exported {
		return value
	}
	return reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Elem() // embedded, of an unexported type
}

// appendTo appends nothing if the field is zero, so that it can be removed from the type later.
func (f *field) appendTo(p *items, buf []byte, value reflect.Value) ([]byte, error) {
	if value = f.of(value); isBlank(value) {
		return buf, nil
	}
	named := appendString(buf, majorText, f.name)
	all, err := f.out(p, named, value)
	if kind := f.wire.Kind(); (kind == reflect.String || kind == reflect.Struct) && len(all) == len(named)+1 {
		return buf, err // it is empty, though its memory has a pointer or padding
	}
	return all, err
}

func (f *format) structPlan(typ reflect.Type) *plan {
	var (
		fields     []field
		wireFields []reflect.StructField
	)
	for sf := range typ.Fields() {
		if !holdsData(sf) {
			continue
		}
		pl := f.planFor(sf.Type)
		if pl.wire.Kind() == reflect.Float64 || isTime(sf.Type) {
			pl = presencePlan(pl)
		}
		fields = append(fields, field{pl, sf.Name, sf.Index[0], sf.IsExported()})
		wireFields = append(wireFields, reflect.StructField{Name: wirePrefix + sf.Name, Type: pl.wire, Tag: reflect.StructTag(`cbor:"` + sf.Name + `"`)})
	}
	return &plan{
		wire: reflect.StructOf(wireFields),
		out: func(p *items, buf []byte, value reflect.Value) (_ []byte, err error) {
			start, count := len(buf), uint64(0)
			buf = append(buf, majorMap)
			for i := range fields {
				before := len(buf)
				if buf, err = fields[i].appendTo(p, buf, value); err != nil {
					return nil, err
				} else if len(buf) > before {
					count++
				}
			}
			var head [9]byte
			return slices.Replace(buf, start, start+1, appendHead(head[:0], majorMap, count)...), nil
		},
		in: func(p *pass, value, wire reflect.Value) (err error) {
			for i := 0; err == nil && i < len(fields); i++ {
				if stored := wire.Field(i); !stored.IsZero() {
					err = fields[i].in(p, fields[i].of(value), stored)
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
		out:  pl.out,
		in:   func(p *pass, value, wire reflect.Value) error { return pl.in(p, value, wire.Elem()) },
	}
}

// isBlank is IsZero for an addressable value, except that a negative zero is not blank.
func isBlank(value reflect.Value) bool {
	memory := unsafe.Slice(as[byte](value), value.Type().Size())
	return !slices.ContainsFunc(memory, func(b byte) bool { return b != 0 })
}
