package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"
)

// opaque is a map's key or value as it is stored.
type opaque struct {
	Encoded text `json:"encoded"`
}

// mapKey is a key as package codec encodes it. JSON has it as a string, number or boolean if it is one.
type mapKey string

func (k mapKey) MarshalJSON() ([]byte, error) {
	switch class, rest, _ := strings.Cut(string(k), ":"); {
	case class == "s":
		return text(rest).MarshalJSON()
	case (class == "i" || class == "b") && json.Valid([]byte(rest)):
		return []byte(rest), nil
	}
	return json.Marshal(opaque{text(k)})
}

// mapValue is a value as package codec encodes it. JSON has it in the same shape, if it is CBOR and JSON has that shape.
type mapValue string

func (v mapValue) MarshalJSON() ([]byte, error) {
	decoder, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, TagsMd: cbor.TagsForbidden, MaxArrayElements: math.MaxInt32}.DecMode()
	if err != nil {
		return nil, err
	}
	var item any
	if decoder.Unmarshal([]byte(v), &item) == nil {
		if shown, err := json.Marshal(shape{item}); err == nil {
			return shown, nil
		}
	}
	return json.Marshal(opaque{text(v)})
}

// A shape is a decoded CBOR item.
type shape struct{ item any }

func (s shape) MarshalJSON() ([]byte, error) {
	switch item := s.item.(type) {
	case string:
		return text(item).MarshalJSON()
	case []byte:
		return text(item).MarshalJSON()
	case []any:
		return json.Marshal(each(item, func(element any) shape { return shape{element} }))
	case map[any]any:
		object := map[string]shape{}
		for key, value := range item {
			name, ok := key.(string)
			if !ok || !utf8.ValidString(name) {
				return nil, fmt.Errorf("JSON has no name for the key %v", key)
			}
			object[name] = shape{value}
		}
		return json.Marshal(object)
	case cbor.SimpleValue:
		return nil, fmt.Errorf("JSON has nothing like %v", item)
	}
	return json.Marshal(s.item)
}
