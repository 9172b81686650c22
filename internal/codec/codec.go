// Package codec turns the keys and values of maps and loaders into bytes and back.
//
// By default a value is CBOR. The library never sees a user's type, whose tags and methods would make it leave things
// out: a value is encoded here, and the library decodes it into a wire type, from which it is copied.
//
//	bool, integer, string   itself; a string need not be UTF-8
//	float, complex          a 64-bit float, or an array of two
//	slice, array            an array, or a byte string for bytes; a nil slice is null
//	map                     an array of [key, value] pairs, or null
//	pointer                 null or its target, in an array of one if the target can be null too
//	struct                  a map from the Go names of its fields that are not zero; an embedded struct is a field
//	time.Time               [Unix seconds, nanoseconds, offset in seconds, zone]
//	type with a marshaler   a byte string, or null if it is zero; only if its fields could not be stored
//	recursive type          the index of an earlier item: the encoding is a CBOR sequence that ends with the value
package codec

import (
	"fmt"
	"reflect"

	"github.com/seawall/seawall/internal/errs"
)

// Custom is a user's codec.
type Custom[V any] interface {
	Encode(value V) ([]byte, error)
	Decode(data []byte) (V, error)
}

// Codec encodes the keys and values of one namespace. It is safe for concurrent use.
type Codec[K comparable, V any] struct {
	keys   keyPlan
	custom Custom[V]
	format *format // nil with a custom codec
}

// New returns a codec that uses custom for values, or CBOR if that is nil. It then refuses a V that would not come back
// whole, with an error that offers to set Codec or else the given remedy. K must be a type that a table accepts.
func New[K comparable, V any](custom Custom[V], remedy string) (*Codec[K, V], error) {
	c := &Codec[K, V]{keys: newKeyPlan(reflect.TypeFor[K]()), custom: custom}
	if custom != nil {
		return c, nil
	}
	typ := reflect.TypeFor[V]()
	if problem := obstacle(typ, typ.String(), map[reflect.Type]bool{}); problem != "" {
		return nil, fmt.Errorf("%w: %s, so a stored value would not come back whole; set Codec, or %s", errs.ErrInvalid, problem, remedy)
	}
	var err error
	c.format, err = newFormat(typ)
	return c, err
}

// Encode returns bytes that Decode is known to accept.
func (c *Codec[K, V]) Encode(value *V) ([]byte, error) {
	return c.AppendValue(make([]byte, 0, 64), value)
}

// AppendValue is Encode into buf.
func (c *Codec[K, V]) AppendValue(buf []byte, value *V) ([]byte, error) {
	data, err := c.encode(buf, value)
	if err != nil {
		return nil, fmt.Errorf("%w: the value cannot be encoded: %w", errs.ErrInvalid, err)
	}
	if c.custom != nil || c.format.fallible {
		if err := c.Decode(string(data[len(buf):]), new(V)); err != nil {
			return nil, fmt.Errorf("%w: the value could not be read back: %w", errs.ErrInvalid, err)
		}
	}
	return data, nil
}

func (c *Codec[K, V]) encode(buf []byte, value *V) (data []byte, err error) {
	defer catch(&err)
	if c.custom != nil {
		data, err = c.custom.Encode(*value)
		return append(buf, data...), err
	}
	return c.format.encode(buf, reflect.ValueOf(value).Elem())
}

// Decode fills a zero value. It fails if data holds anything for which a V has no place.
func (c *Codec[K, V]) Decode(data string, value *V) (err error) {
	defer catch(&err)
	if c.custom != nil {
		*value, err = c.custom.Decode([]byte(data))
		return err
	}
	return c.format.decode([]byte(data), reflect.ValueOf(value).Elem())
}

// catch makes an error of a panic in a user's codec or marshaler, which may run on a goroutine of the cache.
func catch(err *error) {
	if recovered := recover(); recovered != nil {
		*err = fmt.Errorf("panic: %v", recovered)
	}
}
