package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/script"
	"github.com/seawall/seawall/types"
)

// A draw is one worker's source of arguments. Its texts are parts of one string, so they cost the model no heap.
type draw struct {
	*rand.Rand
	letters string
	issued  *int
}

func newDraw(seed, stream uint64) draw {
	d := draw{Rand: rand.New(rand.NewPCG(seed, stream)), issued: new(1)}
	letters := make([]byte, 64<<10)
	for i := range letters {
		letters[i] = byte('A' + d.IntN(26))
	}
	d.letters = string(letters)
	return d
}

// serial returns a number above every earlier one. Names made from it never recur, so what is kept per name adds up.
func (d draw) serial() int {
	*d.issued++
	return *d.issued
}

func (d draw) text(most int) string { return d.letters[d.IntN(len(d.letters)-most):][:1+d.IntN(most)] }

func (d draw) ttl() time.Duration {
	return time.Duration(1+d.IntN([]int{20, 2000, 60_000, 60_000}[d.IntN(4)])) * time.Millisecond
}

func (d draw) deadline() int64 { return time.Now().Add(d.ttl()).UnixMilli() }

// members returns some different names, out of few enough for the packed form or else too many.
func (d draw) members(s *slot) []string {
	names, universe := make([]string, 1+d.IntN(s.pick(3, 40))), s.pick(12, 400)
	first := d.IntN(universe)
	for i := range names {
		names[i] = "m" + itoa((first+7*i)%universe)
	}
	return names
}

func (s *slot) pick(small, large int) int {
	if s.large {
		return large
	}
	return small
}

// A worker makes random calls, and holds the model of what it alone writes.
type worker struct {
	*rig
	draw
	id       int
	families [][]*slot // each of one kind and size
	ballast  []*slot
	records  map[recordKey]stored
	rows     [rowsPerWorker]int
	moved    [accounts]int64
}

func newWorker(r *rig, id int) *worker {
	w := &worker{rig: r, draw: newDraw(*seed, uint64(id)), id: id, records: map[recordKey]stored{}}
	for _, k := range kinds {
		w.families = append(w.families, w.newSlots(40, k, false), w.newSlots(3, k, true))
	}
	w.ballast = w.newSlots(4000, ballast, false)
	for i := range w.rows {
		w.rows[i] = id*rowsPerWorker + i
	}
	return w
}

func (w *worker) newSlots(n int, k *kind, large bool) []*slot {
	slots := make([]*slot, n)
	for i := range slots {
		slots[i] = &slot{key: w.newName(k.name), kind: k, large: large}
	}
	return slots
}

func (w *worker) newName(prefix string) string {
	return prefix + ":" + itoa(w.id) + ":" + itoa(w.serial())
}

func (w *worker) slots() []*slot { return append(slices.Concat(w.families...), w.ballast...) }

func oneOf[T any](d draw, choices []T) T { return choices[d.IntN(len(choices))] }

// family favours the small forms, of which there are many more keys.
func (w *worker) family() []*slot { return w.families[2*w.IntN(len(kinds))+w.IntN(5)/4] }

func (w *worker) step(ctx context.Context) error {
	switch n := w.IntN(1000); {
	case n < 520:
		s := oneOf(w.draw, w.family())
		return w.view().check(s, w.reroute(ctx, s.key, w.command(s)))
	case n < 620:
		s := oneOf(w.draw, w.ballast)
		return errors.Join(w.retire(s), w.view().check(s, ballast.random(w.draw, s)))
	case n < 700:
		s := oneOf(w.draw, w.ballast)
		return w.view().check(s, w.reroute(ctx, s.key, get(s.key)))
	case n < 702:
		return w.retire(oneOf(w.draw, w.family()))
	case n < 705:
		return w.duplicate()
	case n < 745:
		return w.transact()
	case n < 845:
		return w.useMap()
	case n < 960:
		return w.useLoader(ctx)
	case n < 980:
		return w.transfer()
	case n < 990:
		return w.lock(ctx)
	case n < 995:
		return w.publish(ctx)
	default:
		return w.queue(ctx)
	}
}

func (w *worker) command(s *slot) command {
	switch n := w.IntN(100); {
	case n < 8:
		return s.kind.whole(s.key)
	case n < s.pick(14, 9):
		return lifetimeCommand(w.draw, s.key)
	}
	return s.kind.random(w.draw, s)
}

const relaySource = `return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))`

var relay = script.MustCompile(relaySource).WithTimeout(patience)

// reroute sends some commands over the protocol, through Lua, or both.
func (w *worker) reroute(ctx context.Context, key string, c command) command {
	route := w.IntN(20)
	switch {
	case c.args == nil || route > 3:
	case route == 0:
		c.call = func(db types.Commands) string {
			return scriptReply(relay.Run(db, []string{key}, append([]string{c.name}, c.args...)...))
		}
	case route == 1:
		c.call = func(types.Commands) string { return w.send(ctx, c.args, "EVAL", relaySource, 1, key, c.name) }
	default:
		c.call = func(types.Commands) string { return w.send(ctx, c.args, c.name, key) }
	}
	return c
}

func (w *worker) send(ctx context.Context, args []string, request ...any) string {
	for _, arg := range args {
		request = append(request, arg)
	}
	result, err := w.client.Do(ctx, request...).Result()
	if errors.Is(err, redis.Nil) {
		return missing
	}
	return reply(result, err)
}

func scriptReply(result script.Result, err error) string {
	if err != nil {
		return "the script failed: " + err.Error()
	}
	list, err := result.List()
	if err != nil {
		return reply(result.Text())
	}
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = scriptReply(element, nil)
	}
	return "[" + strings.Join(texts, " ") + "]"
}

// retire deletes a slot's key for good.
func (w *worker) retire(s *slot) error {
	err := w.view().check(s, del(s.key))
	s.key = w.newName(s.kind.name)
	return err
}

// duplicate copies a key to a new name, or renames it.
func (w *worker) duplicate() error {
	family := w.family()
	i := w.IntN(len(family))
	from, to := family[i], family[(i+1)%len(family)]
	if err := w.retire(to); err != nil {
		return err
	}
	var err error
	if to.value = from.value; w.IntN(2) == 0 {
		_, err = w.cache.Copy(from.key, to.key, false)
	} else if err, from.value = w.cache.Rename(from.key, to.key), (value{}); errors.Is(err, seawall.ErrNotFound) {
		err = nil
	}
	return errors.Join(err, w.view().verify(from), w.view().verify(to))
}

var errChangedMind = errors.New("changed my mind")

func (w *worker) transact() error {
	var keys []string
	var slots []*slot
	before := map[*slot]value{}
	for range 3 {
		s := oneOf(w.draw, w.family())
		keys, slots, before[s] = append(keys, s.key), append(slots, s), s.value
	}
	began := earliest()
	err := w.cache.Update(keys, func(tx *seawall.Tx) error {
		for range 1 + w.IntN(5) {
			s := oneOf(w.draw, slots)
			c := w.command(s)
			if !s.large && w.IntN(20) == 0 {
				c = del(s.key)
			}
			if err := (view{tx.Commands, began, true}).check(s, c); err != nil {
				return fmt.Errorf("in a transaction: %w", err)
			}
		}
		return oneOf(w.draw, []error{nil, nil, errChangedMind})
	})
	if !errors.Is(err, errChangedMind) {
		return err
	}
	w.rollbacks.Add(1)
	for s, v := range before {
		s.value = v
	}
	if err := w.view().verify(slots[0]); err != nil {
		return fmt.Errorf("after a rollback: %w", err)
	}
	return nil
}

// verify compares all that a key holds with the model.
func (w view) verify(s *slot) error {
	err := w.check(s, s.kind.whole(s.key))
	switch {
	case err != nil || !s.value.exists():
		return err
	case s.kind.name == "hash":
		return w.check(s, fieldDeadlines(s.key, s.value.names()))
	case s.kind.name == "stream":
		return w.check(s, pendingEntries(s.key))
	}
	return nil
}
