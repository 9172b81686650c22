package rdb

import (
	"slices"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/stream"
)

// Ambiguous reports whether servers disagree on how to read the value's payload: see trailerSize. Those that misread it
// accept it and crash later. No other encoding of such a string exists, so the value must travel as [Commands].
func Ambiguous(v Value) (found bool) {
	if v.Kind != cell.Stream {
		return false // only streams are written as listpacks
	}
	var fields []string
	stream.Of(&v.Cell).Ascend(stream.ID{}, stream.MaxID(), func(e stream.Entry) bool {
		fields = e.AppendFields(fields[:0])
		found = slices.ContainsFunc(fields, func(s string) bool {
			size := 1 + 4 + len(s) // as listpackString32
			return size == 1<<14-1 || size == 1<<21-1 || size == 1<<28-1
		})
		return !found
	})
	return found
}

// HasFieldTTLs reports whether a payload is that of a hash with deadlines.
func HasFieldTTLs(payload string) bool { return payload != "" && hasFieldTTLs(uint64(payload[0])) }

// ForValkey returns a payload that [HasFieldTTLs] in the form of Valkey 9, which refuses Redis's.
func ForValkey(payload string) (string, error) {
	v, err := Decode(payload)
	if err != nil {
		return "", err
	}
	var w writer
	h := hash.Of(&v.Cell)
	w.begin(typeValkeyHashTTLs, h.Len())
	for field, value := range h.All {
		deadline := h.Deadline(field)
		if deadline == due.Never {
			deadline = -1
		}
		w.string(field)
		w.string(value)
		w.fixed(uint64(deadline))
	}
	return w.seal(versionValkey), nil
}

// Shift returns a payload in which the deadlines of fields are so many milliseconds later.
func Shift(payload string, by int64) (string, error) {
	if by == 0 || !HasFieldTTLs(payload) {
		return payload, nil
	}
	v, err := Decode(payload)
	if err != nil {
		return "", err
	}
	from, to := hash.Of(&v.Cell), Value{Kind: cell.Hash}
	for field, value := range from.All {
		hash.Of(&to.Cell).Set(field, value, Later(from.Deadline(field), by))
	}
	return Encode(to), nil
}

// Later moves a deadline. The result is positive, and is due.Never only if the deadline was.
func Later(deadline, by int64) int64 {
	if deadline == due.Never {
		return deadline
	}
	return max(1, min(deadline, due.Never-1-max(by, 0))+by)
}

// Same reports whether two payloads are sound and hold the same value, in whatever form and order.
func Same(payload1, payload2 string) bool {
	a, errA := Decode(payload1)
	b, errB := Decode(payload2)
	if errA != nil || errB != nil || a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case cell.Set:
		return slices.Equal(slices.Sorted(set.Of(&a.Cell).All), slices.Sorted(set.Of(&b.Cell).All))
	case cell.Hash:
		x, y := hash.Of(&a.Cell), hash.Of(&b.Cell)
		for field, value := range x.All {
			if other, found := y.View(field); !found || other != value || x.Deadline(field) != y.Deadline(field) {
				return false
			}
		}
		return x.Len() == y.Len()
	default:
		return Encode(a) == Encode(b)
	}
}
