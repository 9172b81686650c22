package command_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/command"
)

// A step is one generated call.
type step struct {
	args    []string
	compare comparison
}

func (s step) String() string {
	words := make([]string, len(s.args))
	for i, arg := range s.args {
		words[i] = strconv.Quote(arg)
	}
	return abridged(strings.Join(words, " "))
}

func abridged(s string) string {
	const most = 1500
	if len(s) > most {
		return fmt.Sprintf("%s... (%d bytes)", s[:most], len(s))
	}
	return s
}

type choice struct {
	generator
	family string
}

// choices returns the generators that keep accepts, each as often as its weight.
func choices(keep func(choice) bool) (all []choice) {
	for _, f := range families() {
		for _, g := range f.generators {
			if c := (choice{g, f.name}); keep(c) {
				all = append(all, slices.Repeat([]choice{c}, max(1, g.weight))...)
			}
		}
	}
	return all
}

// sequence returns n calls. Three in four come from focus, and the others from rest.
func sequence(table *command.Table, seed uint64, n int, focus, rest []choice) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	steps := make([]step, 0, n)
	for len(steps) < n {
		from := focus
		if random.IntN(4) == 0 {
			from = rest
		}
		c := from[random.IntN(len(from))]
		g := &gen{Rand: random, args: strings.Split(c.name, "|"), family: c.family}
		name := len(g.args)
		if g.oneIn(2) {
			g.args[name-1] = strings.ToUpper(g.args[name-1])
		}
		if c.args(g); g.oneIn(8) {
			g.damage(name)
		}
		if _, err := table.Find(g.args); err != nil {
			steps = append(steps, step{args: g.args})
		} else if c.skip == nil || !c.skip(g.args) {
			steps = append(steps, step{g.args, c.compare})
		}
	}
	return steps
}

// seeds returns so many seeds, unless the environment asks for others.
func seeds(t *testing.T, usual uint64) []uint64 {
	setting := func(name string, fallback uint64) uint64 {
		if os.Getenv(name) == "" {
			return fallback
		}
		n, err := strconv.ParseUint(os.Getenv(name), 10, 32)
		require.NoError(t, err, name)
		return n
	}
	first, all := setting("SEAWALL_SEED", 1), make([]uint64, setting("SEAWALL_SEEDS", usual))
	for i := range all {
		all[i] = first + uint64(i)
	}
	return all
}

// check ends the test if play fails on steps, and shows as few of them as still make it fail.
func check(t *testing.T, seed uint64, steps []step, play func([]step) (played int, err error)) {
	t.Helper()
	played, failure := play(steps)
	if failure == nil {
		return
	}
	steps = steps[:played]
	budget := 20_000 // steps to spend on it
	for size := (len(steps) + 1) / 2; size > 0; size /= 2 {
		for i := 0; i+size <= len(steps) && budget > 0; budget -= len(steps) {
			fewer := slices.Concat(steps[:i], steps[i+size:])
			if played, err := play(fewer); err != nil {
				steps, failure = fewer[:played], err
			} else {
				i += size
			}
		}
	}
	var script strings.Builder
	for _, s := range steps {
		fmt.Fprintln(&script, s)
	}
	t.Fatalf("SEAWALL_SEED=%d: %v\nafter:\n%s", seed, failure, &script)
}
