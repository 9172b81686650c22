package soak

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// A value is the model of one key, of whichever type. The zero value is a missing key. Times are Unix milliseconds, and
// a deadline of 0 is none.
type value struct {
	now, deadline int64

	text  string          // a string or a bitmap
	list  []string        // a list
	items map[string]item // fields, members, or a HyperLogLog's batches

	stream, grouped bool
	entries         []types.XEntry
	delivered       uint64
	pending         map[uint64]string // the consumer of each entry
}

type item struct {
	text        string
	n, deadline int64
}

func (v *value) exists() bool { return v.text != "" || len(v.list)+len(v.items) > 0 || v.stream }

func due(deadline, now int64) bool { return deadline != 0 && deadline <= now }

// existsAt is exists for what expiry leaves of v by then.
func (v *value) existsAt(now int64) bool {
	for _, it := range v.items {
		if !due(it.deadline, now) {
			return !due(v.deadline, now)
		}
	}
	return len(v.items) == 0 && v.exists() && !due(v.deadline, now)
}

// at returns a copy of what expiry leaves of v by then, for a command to change.
func (v value) at(now int64) value {
	if !v.existsAt(now) {
		return value{now: now, items: map[string]item{}}
	}
	v.now, v.list, v.entries = now, slices.Clone(v.list), slices.Clone(v.entries)
	v.items, v.pending = maps.Clone(v.items), maps.Clone(v.pending)
	maps.DeleteFunc(v.items, func(_ string, it item) bool { return due(it.deadline, now) })
	return v
}

func (v *value) names() []string { return slices.Sorted(maps.Keys(v.items)) }

// A command is one call in three forms.
type command struct {
	name  string
	args  []string // after the key; nil if the protocol's reply has another shape than the Go call's
	call  func(db types.Commands) string
	model func(v *value) expectation
}

// An expectation is the reply that the model gives: that text, unless accepts is set.
type expectation struct {
	text    string
	accepts func(reply string) bool
}

func (e expectation) met(reply string) bool {
	if e.accepts != nil {
		return e.accepts(reply)
	}
	return reply == e.text
}

const missing = "<nil>"

// reply gives the results of Go calls, the protocol and the model one form.
func reply[T any](result T, err error) string {
	if err != nil {
		return failed(err)
	}
	switch text := fmt.Sprint(result); text {
	case "true":
		return "1"
	case "false":
		return "0"
	default:
		return text
	}
}

func failed(err error) string {
	for _, expected := range []error{types.ErrNoGroup, types.ErrGroupExists} {
		if errors.Is(err, expected) {
			return expected.Error()
		}
	}
	if errors.Is(err, seawall.ErrNotFound) {
		return missing
	}
	return "failed: " + err.Error()
}

func want[T any](result T) expectation { return expectation{text: reply(result, nil)} }

func wantIf[T any](found bool, result T) expectation {
	if !found {
		return want(missing)
	}
	return want(result)
}

// earliest and latest bound the cache's time, which may round differently from the wall clock.
func earliest() int64 { return time.Now().UnixMilli() - 1 }
func latest() int64   { return time.Now().UnixMilli() + 1 }

// A slot is a key of one worker's, which nobody else writes.
type slot struct {
	key   string
	kind  *kind
	large bool
	value value
}

// A view is a way to the keys: the cache, or a transaction.
type view struct {
	db     types.Commands
	began  int64 // of the transaction, in which time stands still
	evicts bool
}

func (w view) earliest() int64 {
	if w.began != 0 {
		return w.began
	}
	return earliest()
}

// check runs a command and moves the model on. The command took effect at some time during the call, and a key with a
// TTL may have been evicted before or after it. One of those histories must explain both the reply and the deadline
// that the key has afterwards.
func (w view) check(s *slot, c command) error {
	first := w.earliest()
	got := c.call(w.db)
	last, asked := latest(), w.earliest()
	at, err := w.db.ExpireTime(s.key)
	if err != nil && !errors.Is(err, seawall.ErrNotFound) {
		return err
	}
	found, answered, deadline := err == nil, latest(), int64(0)
	if !at.IsZero() {
		deadline = at.UnixMilli()
	}

	starts := []value{s.value}
	if w.evicts && s.value.deadline != 0 {
		starts = append(starts, value{})
	}
	for _, start := range starts {
		for now := first; now <= last; now++ {
			next := start.at(now)
			switch {
			case !c.model(&next).met(got):
			case found && next.existsAt(asked) && next.deadline == deadline:
				s.value = next
				return nil
			case !found && (!next.existsAt(answered) || w.evicts && next.deadline != 0):
				s.value = value{}
				return nil
			}
		}
	}
	next := s.value.at(first)
	return fmt.Errorf("%s %s %.200q between %d and %d\n cache: %.2000s (exists %t, deadline %d)\n model: %.2000s (exists %t, deadline %d)",
		c.name, s.key, c.args, first, last, got, found, deadline, c.model(&next).text, next.exists(), next.deadline)
}
