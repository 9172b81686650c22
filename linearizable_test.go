package seawall_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// cells is the model: the numbers in three keys, with 0 for a missing key.
type cells [3]int

// A call is an operation on keys a and b with a fresh number n: how the cache does it, and how the model does.
type call struct {
	run   func(a, b, n int) cells
	model func(s *cells, a, b, n int) cells
}

type invocation struct{ call, a, b, n int }

func found(ok bool) cells {
	if ok {
		return cells{1}
	}
	return cells{}
}

// The model's side of what both keys and maps can do.
func modelGet(s *cells, a, _, _ int) cells { return cells{s[a]} }

func modelSet(s *cells, a, _, n int) cells {
	s[a] = n
	return cells{}
}

func modelSetNX(s *cells, a, _, n int) cells {
	missing := s[a] == 0
	if missing {
		s[a] = n
	}
	return found(missing)
}

func modelDelete(s *cells, a, _, _ int) cells {
	old := s[a]
	s[a] = 0
	return found(old != 0)
}

func modelIncr(s *cells, a, _, _ int) cells {
	s[a]++
	return cells{s[a]}
}

func orZero[T any](value T, err error) T {
	if errors.Is(err, seawall.ErrNotFound) {
		return value
	}
	return must(value, err)
}

func number(s string) int { return must(strconv.Atoi("0" + s)) }

func TestKeysAreLinearizableWhileTablesResize(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	get := call{func(a, _, _ int) cells { return cells{number(orZero(c.Get(key(a))))} }, modelGet}
	checkHistories(t, []call{
		get, get, get,
		{func(a, _, n int) cells { return must(cells{}, c.Set(key(a), strconv.Itoa(n), time.Hour)) }, modelSet},
		{func(a, _, n int) cells { return found(must(c.SetNX(key(a), strconv.Itoa(n), 0))) }, modelSetNX},
		{func(a, _, _ int) cells { return found(must(c.Del(key(a))) == 1) }, modelDelete},
		{func(a, _, _ int) cells { return cells{int(must(c.Incr(key(a))))} }, modelIncr},
		{
			func(a, b, n int) cells {
				return must(cells{}, c.MSet(map[string]string{key(a): strconv.Itoa(n), key(b): strconv.Itoa(n)}))
			},
			func(s *cells, a, b, n int) cells {
				s[a], s[b] = n, n
				return cells{}
			},
		},
		{
			func(_, _, _ int) (out cells) {
				for i, v := range must(c.MGet(key(0), key(1), key(2))) {
					out[i] = number(v.Value)
				}
				return out
			},
			func(s *cells, _, _, _ int) cells { return *s },
		},
		{
			func(a, b, _ int) cells { return found(c.Rename(key(a), key(b)) == nil) },
			func(s *cells, a, b, _ int) cells {
				moved := s[a]
				if moved != 0 {
					s[a] = 0
					s[b] = moved
				}
				return found(moved != 0)
			},
		},
	}, func(i int, insert bool) {
		if insert {
			assert.NoError(t, c.Set(key(i), "filler", 0))
		} else {
			must(c.Del(key(i)))
		}
	})
}

func TestMapsAreLinearizableWhileTablesResize(t *testing.T) {
	m := must(seawall.NewMap(cachetest.Open(t, seawall.Options{}), seawall.MapConfig[int, int]{Name: "m"}))
	get := call{func(a, _, _ int) cells { return cells{orZero(m.Get(a))} }, modelGet}
	checkHistories(t, []call{
		get, get,
		{func(a, _, n int) cells { return must(cells{}, m.Set(a, n, time.Hour)) }, modelSet},
		{func(a, _, n int) cells { return found(must(m.SetNX(a, n, 0))) }, modelSetNX},
		{func(a, _, _ int) cells { return found(must(m.Delete(a))) }, modelDelete},
		{func(a, _, _ int) cells {
			return cells{must(m.Compute(a, 0, func(n int, _ bool) (int, types.Action) { return n + 1, types.Store }))}
		}, modelIncr},
	}, func(i int, insert bool) {
		if insert {
			assert.NoError(t, m.Set(i, i, 0))
		} else {
			must(m.Delete(i))
		}
	})
}

// checkHistories makes random calls from several goroutines while another inserts and deletes enough other keys to
// split and merge every shard's segments, and checks that the results have a sequential explanation.
func checkHistories(t *testing.T, calls []call, fill func(i int, insert bool)) {
	const clients, callsPerClient = 3, 300
	fillers := 16 * min(runtime.GOMAXPROCS(0), 4) * 3000
	var resized atomic.Bool
	go func() {
		defer resized.Store(true)
		for i := range 2 * fillers {
			fill(len(cells{})+i%fillers, i < fillers)
		}
	}()

	model := porcupine.Model{
		Init: func() any { return cells{} },
		Step: func(state, input, output any) (bool, any) {
			s, _ := state.(cells)
			in, _ := input.(invocation)
			return calls[in.call].model(&s, in.a, in.b, in.n) == output, s
		},
	}
	var (
		clock     atomic.Int64
		histories [][]porcupine.Operation
	)
	for round := uint64(0); !resized.Load() || round < 10; round++ {
		for i := range len(cells{}) {
			fill(i, false)
		}
		var (
			history [clients][]porcupine.Operation
			running sync.WaitGroup
		)
		for client := range clients {
			running.Go(func() {
				r := rand.New(rand.NewPCG(round, uint64(client)))
				for range callsPerClient {
					start := clock.Add(1)
					in := invocation{r.IntN(len(calls)), r.IntN(3), r.IntN(3), 1 + r.IntN(1e9)}
					out := calls[in.call].run(in.a, in.b, in.n)
					history[client] = append(history[client],
						porcupine.Operation{ClientId: client, Input: in, Call: start, Output: out, Return: clock.Add(1)})
				}
			})
		}
		running.Wait()
		histories = append(histories, slices.Concat(history[:]...))
	}
	for _, history := range histories {
		require.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(model, history, time.Minute))
	}
}
