package codec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/seawall/seawall/internal/errs"
)

const (
	maxDepth = 10_000 // of a recursive type
	maxBytes = 512 << 20
)

var (
	errTooDeep = fmt.Errorf("it has a cycle, or is nested more than %d deep", maxDepth)
	errTooLong = fmt.Errorf("%w: it has a cycle, or takes more than 512 MiB", errs.ErrTooLarge)
	errNoItem  = errors.New("it refers to a part that is missing")
)

// A format is the default encoding of one type.
type format struct {
	dec       cbor.DecMode
	root      *plan
	plans     map[reflect.Type]*plan
	fallible  bool // some values may encode and not decode
	recursive bool // some parts have recursive types
}

func newFormat(typ reflect.Type) (*format, error) {
	dec, err := cbor.DecOptions{
		MaxNestedLevels:   math.MaxUint16,
		MaxArrayElements:  math.MaxInt32,
		UTF8:              cbor.UTF8DecodeInvalid,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
	}.DecMode()
	f := &format{dec: dec, plans: map[reflect.Type]*plan{}}
	if f.root = f.planFor(typ); f.root.body != nil {
		f.root = f.root.body
	}
	return f, err
}

// A pass is the decoding of one value.
type pass struct {
	*format
	items []cbor.RawMessage // the parts that have recursive types
	depth int
}

func (f *format) decode(data []byte, value reflect.Value) (err error) {
	p := pass{format: f}
	for len(data) > 0 {
		var item cbor.RawMessage
		if data, err = f.dec.UnmarshalFirst(data, &item); err != nil {
			return err
		}
		p.items = append(p.items, item)
	}
	return p.unmarshalItem(f.root, uint64(len(p.items)-1), value)
}

// unmarshalItem uses an item up, so that no input can make it loop.
func (p *pass) unmarshalItem(pl *plan, index uint64, value reflect.Value) error {
	if index >= uint64(len(p.items)) || p.items[index] == nil {
		return errNoItem
	}
	data := p.items[index]
	p.items[index] = nil
	return p.unmarshal(pl, data, value)
}

func (p *pass) unmarshal(pl *plan, data []byte, value reflect.Value) error {
	if p.depth++; p.depth > maxDepth {
		return errTooDeep
	}
	defer func() { p.depth-- }()
	wire := reflect.New(pl.wire)
	if err := p.dec.Unmarshal(data, wire.Interface()); err != nil {
		return p.explain(err, data, pl.wire, value.Type())
	}
	return pl.in(p, value, wire.Elem())
}

// explain puts a decoding error in terms of the user's type.
func (f *format) explain(err error, data []byte, wire, typ reflect.Type) error {
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return fmt.Errorf("it has data in the field %v%s, which is gone", typ, f.strayField(data, wire))
	}
	if mismatch, ok := errors.AsType[*cbor.UnmarshalTypeError](err); ok {
		where := typ.String()
		if dot := strings.LastIndexByte(mismatch.StructFieldName, '.'); dot >= 0 {
			where += mismatch.StructFieldName[dot:]
		}
		return fmt.Errorf("the stored %s does not fit %s", mismatch.CBORType, where)
	}
	return err
}

// strayField returns the path of a field that data has and wire lacks, or "".
func (f *format) strayField(data []byte, wire reflect.Type) string {
	var (
		fields   map[string]cbor.RawMessage
		elements []cbor.RawMessage
	)
	switch kind := wire.Kind(); {
	case kind == reflect.Pointer:
		return f.strayField(data, wire.Elem())
	case kind == reflect.Struct && f.dec.Unmarshal(data, &fields) == nil:
		for name, data := range fields {
			field, ok := wire.FieldByName(wirePrefix + name)
			if !ok {
				return "." + name
			}
			if path := f.strayField(data, field.Type); path != "" {
				return "." + name + path
			}
		}
	case f.dec.Unmarshal(data, &elements) == nil:
		for i, data := range elements {
			var path string
			if kind == reflect.Slice || kind == reflect.Array {
				path = f.strayField(data, wire.Elem())
			} else if kind == reflect.Struct && i+1 < wire.NumField() { // a pair, after its blank field
				path = f.strayField(data, wire.Field(i+1).Type)
			}
			if path != "" {
				return path
			}
		}
	}
	return ""
}
