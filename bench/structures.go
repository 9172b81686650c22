package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall"
)

const structuresLegend = `Default options, 14-byte members chosen evenly, 16-byte values, and turns of at most 25 ms. A bitmap's element is a
byte, and a counter is a key. Redis is redis-benchmark -P 128 -c 8, with shorter pipelines for commands too slow to fill them
in a turn; an operation of several commands is sent the same way by a client of this program. miniredis is its direct Go API,
whose XAdd does not trim. Result is Seawall's ratio to Redis. Bulk rows count the elements of one input. Memory is the growth of
live heap, without the table of hot keys (at most 37 KiB), against that of used_memory, in bytes per element. Growth is the
time of an operation on the larger collection over that on the smaller, with 1,000 members in use; its limit is twice what the complexity gives, for the processor's caches.`

func structuresTable(s settings) table {
	var rows, growthRows []row
	largest := s.Sizes[len(s.Sizes)-1]
	for _, op := range operations() {
		for _, n := range s.Sizes {
			rows = append(rows, op.row(s, n))
		}
		if op.growth.of != nil {
			growthRows = append(growthRows, op.growthRow(s, largest, 10*largest))
		}
	}
	for _, k := range []*kind{hashes, sets, integerSets, lists, sortedSets, places, streams, bitmaps, hyperLogLogs} {
		for _, n := range s.Sizes {
			rows = append(rows, memoryRow(s.Redis, data{kind: k, keys: 3 * largest / n, n: n, same: true}))
		}
	}
	return table{title: "Data structures, one goroutine", legend: structuresLegend, longestSlice: 25 * time.Millisecond, rows: append(rows, growthRows...)}
}

func elements(n int) string { return commas(n) + " elements" }

func (op operation) data(n int) data {
	if op.bulk {
		return data{kind: op.on, keys: 2, n: n}
	}
	return data{kind: op.on, keys: 1, n: n}
}

func (op operation) row(s settings, n int) row {
	d := op.data(n)
	r := row{op.name + ", " + elements(n), nil, "%.3fM/s", timesFaster(op.overRedis, redisName)}
	weight := 1
	if op.bulk {
		weight = n
	}
	r.entrants = []entrant{
		{name: seawallName, prepare: func() ([]step, error) {
			c, err := d.openSeawall()
			return []step{repeat(c, op.seawall, elementTape(n, n), weight)}, err
		}},
		op.redisEntrant(s, d, weight),
	}
	if op.mini == nil {
		return r
	}
	r.entrants = append(r.entrants, entrant{name: miniredisName, prepare: func() ([]step, error) {
		m, err := d.openMiniredis()
		return []step{repeat(m, op.mini, elementTape(n, n), weight)}, err
	}})
	if op.overMiniredis > 0 {
		r.target = r.target.and(timesFaster(op.overMiniredis, miniredisName))
	}
	return r
}

// elementTape returns arguments that use so many members, spread over a collection of n.
func elementTape(n, used int) []element {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func() int { return random.IntN(used) * (n / used) }
	tape := make([]element, max(4096, 8*used))
	for i := range tape {
		tape[i] = element{memberName(pick()), memberName(pick()), int64(pick()), int64(n)}
	}
	return tape
}

// repeat returns a step that plays the tape, in batches that grow until they outweigh a reading of the clock. Each
// operation counts as weight.
func repeat[C any](c C, do func(C, *element) bool, tape []element, weight int) step {
	at, batch := 0, 1
	return func() tally {
		t, start := tally{Ops: int64(batch) * int64(weight)}, time.Now()
		for range batch {
			t.check(do(c, &tape[at]))
			if at++; at == len(tape) {
				at = 0
			}
		}
		if time.Since(start) < 100*time.Microsecond {
			batch *= 2
		}
		return t
	}
}

// commands fills in the placeholders of op.redis: # and @ are numbers below n, and braces hold a number that follows from n.
func (op operation) commands(n int, number, other string) (commands [][]string) {
	text := strings.NewReplacer("#", number, "@", other, "{n}", strconv.Itoa(n), "{n/2}", strconv.Itoa(n/2),
		"{n/2-5}", strconv.Itoa(n/2-5), "{n/2+4}", strconv.Itoa(n/2+4)).Replace(op.redis)
	for command := range strings.SplitSeq(text, "; ") {
		commands = append(commands, strings.Fields(command))
	}
	return commands
}

func (op operation) redisEntrant(s settings, d data, weight int) entrant {
	const randomNumber = "__rand_int__"
	commands := op.commands(d.n, randomNumber, randomNumber)
	if len(commands) > 1 {
		return entrant{name: redisName, prepare: func() ([]step, error) {
			if err := d.fillRedis(s.Redis); err != nil {
				return nil, err
			}
			random := rand.New(rand.NewPCG(7, 8))
			number := func() string { return fmt.Sprintf("%012d", random.IntN(d.n)) }
			return s.Redis.pipelines(d.n, func() [][]string { return op.commands(d.n, number(), number()) })
		}}
	}
	return entrant{name: redisName, drive: func() (func() (float64, error), error) {
		if err := d.fillRedis(s.Redis); err != nil {
			return nil, err
		}
		turn, err := s.Redis.benchmark(commands[0], d.n, redisPipeline, s.Slice)
		return func() (float64, error) {
			rate, err := turn()
			return rate * float64(weight), err
		}, err
	}}
}

func memoryRow(redis redisServer, d data) row {
	total := float64(d.keys * d.n)
	ours := func() (float64, error) {
		// A first cache pays for what the process makes once, such as its table of commands. Redis has started up too.
		first, err := d.openSeawall()
		if err != nil {
			return 0, err
		}
		defer first.Close()
		c, err := seawall.Open(seawall.Options{})
		if err != nil {
			return 0, err
		}
		// Use makes the table of hot keys, whose size is fixed.
		if err := forIDs(1<<17, func(id int64) error { return second(c.Exists(keyOf(int(id)))) }); err != nil {
			return 0, err
		}
		before := liveHeap()
		err = d.fillSeawall(c)
		after := liveHeap()
		runtime.KeepAlive(c)
		return (after - before) / total, err
	}
	theirs := func() (float64, error) {
		if err := redis.send(flushAll); err != nil {
			return 0, err
		}
		before, err := redis.usedMemory()
		if err == nil {
			err = d.fillRedis(redis)
		}
		if err != nil {
			return 0, err
		}
		after, err := redis.usedMemory()
		return (after - before) / total, err
	}
	noMore := target{"1x or less", func(r results) bool { return r.figure(seawallName) <= r.figure(redisName) }, redisName}
	entrants := []entrant{{name: seawallName, measure: ours}, {name: redisName, measure: theirs}}
	return row{fmt.Sprintf("Memory, %s, %s", d.name, elements(d.n)), entrants, "%.2f B", noMore}
}

// A complexity is how Redis documents that a command's time follows the size of its collection.
type complexity struct {
	name string
	of   func(n float64) float64
}

var (
	constant    = complexity{"O(1)", func(float64) float64 { return 1 }}
	logarithmic = complexity{"O(log n)", math.Log}
	linear      = complexity{"O(n)", func(n float64) float64 { return n }}
	sorting     = complexity{"O(n log n)", func(n float64) float64 { return n * math.Log(n) }}
)

func (op operation) growthRow(s settings, from, to int) row {
	const mostRounds, used = 7, 1000
	measure := func() (float64, error) {
		var steps []step
		for _, n := range []int{from, to} {
			c, err := op.data(n).openSeawall()
			if err != nil {
				return 0, err
			}
			steps = append(steps, repeat(c, op.seawall, elementTape(n, min(used, from)), 1))
		}
		runtime.GC()
		return rateRatio(steps[:1], steps[1:], min(s.Rounds, mostRounds), s.Slice)
	}
	limit := 2 * op.growth.of(float64(to)) / op.growth.of(float64(from))
	name := fmt.Sprintf("Growth, %s, %s to %s", op.name, commas(from), elements(to))
	return row{name, []entrant{{name: seawallName, measure: measure}}, "%.2fx", between(fmt.Sprintf("%s: %.1fx or less", op.growth.name, limit), 0, limit)}
}
