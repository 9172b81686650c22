package main

import (
	"encoding/json"
	"math"
	"time"
	"unicode/utf8"
)

// text is a string that may be binary: JSON has it as a string if it is UTF-8, and otherwise as {"base64": "..."}.
type text string

func (t text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(map[string][]byte{"base64": []byte(t)})
}

func texts(values []string) []text { return each(values, func(s string) text { return text(s) }) }

// each converts a slice's elements. The result is never nil, which JSON would have as null.
func each[T, U any](values []T, convert func(T) U) []U {
	converted := make([]U, len(values))
	for i, v := range values {
		converted[i] = convert(v)
	}
	return converted
}

// score is a number, or the string "inf" or "-inf".
type score float64

func (s score) MarshalJSON() ([]byte, error) {
	switch {
	case math.IsInf(float64(s), 1):
		return []byte(`"inf"`), nil
	case math.IsInf(float64(s), -1):
		return []byte(`"-inf"`), nil
	}
	return json.Marshal(float64(s))
}

// millis returns Unix milliseconds, or nil for the zero time.
func millis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMilli())
}
