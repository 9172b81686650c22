package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"github.com/maypok86/otter/v2/stats"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

const shapesLegend = `Cache work with one thing changed from 10,000 keys of 16 bytes, 64-byte values, Zipf 0.99 and two goroutines. Every write
builds its value. The largest cache is read evenly and has 5 rounds. A pointer-heavy struct is about 40 allocations and 1.5 KB,
which Seawall measures and otter is told.`

// A shape is string work with other sizes and habits than [stringWork]'s.
type shape struct {
	name                                 string
	keys, keySize, valueSize, goroutines int
	tape                                 func(keys int) []int64
}

func uniformTape(keys int) []int64 {
	random := rand.New(rand.NewPCG(9, 10))
	tape := make([]int64, min(max(32*keys, 2*callWidth), 1<<22))
	for i := range tape {
		tape[i] = random.Int64N(int64(keys))
	}
	return tape
}

func hotTape(int) []int64 { return uniformTape(1) }

func shapesTable(s settings) table {
	n := s.FewKeys
	var batches []batch
	for _, sh := range []shape{
		{"200-byte keys", n, 200, valueSize, goroutines, zipfTape},
		{"4 KiB values", n, keySize, 4 << 10, goroutines, zipfTape},
		{"1 MiB values", max(n/100, 16), keySize, 1 << 20, goroutines, zipfTape},
		{"Uniform access", n, keySize, valueSize, goroutines, uniformTape},
		{"One hot key", n, keySize, valueSize, goroutines, hotTape},
		{"64 goroutines", n, keySize, valueSize, 64, zipfTape},
		{"64 goroutines on one hot key", n, keySize, valueSize, 64, hotTape},
		{"Uniform access to " + commas(s.ManyKeys) + " keys", s.ManyKeys, keySize, valueSize, goroutines, uniformTape},
	} {
		batches = append(batches, sh.batch(batchRounds))
	}
	largest := shape{commas(10*s.ManyKeys) + " keys", 10 * s.ManyKeys, keySize, valueSize, goroutines, uniformTape}
	batches = append(batches, largest.batch(fewRounds), pointerMaps(s), pointerLoaders(s))
	return batchTable("Other shapes of cache work", shapesLegend, -1, batches...)
}

func (sh shape) batch(rounds int) batch {
	type theirs = *otter.Cache[string, string]
	tape := sync.OnceValue(func() []int64 { return sh.tape(sh.keys) })
	appendID := func(dst []byte, id int64) []byte {
		return appendKey(append(dst, strings.Repeat("k", sh.keySize-keySize)...), id)
	}
	var keys, filler string // the keys lie end to end, as in a script
	load := func(set func(key string) bool) error {
		all := make([]byte, 0, len(tape())*sh.keySize)
		for _, id := range tape() {
			all = appendID(all, id)
		}
		keys, filler = string(all), strings.Repeat("v", sh.valueSize-keySize)
		return forIDs(sh.keys, func(id int64) error { return checked(set(string(appendID(all[:0], id)))) })
	}
	keyAt := func(ids []int64) string { return keys[len(keys)-len(ids)*sh.keySize:][:sh.keySize] }
	valueOf := func(key string) string { return key[len(key)-keySize:] + filler }
	right := func(key, v string) bool { return len(v) == sh.valueSize && v[:keySize] == key[len(key)-keySize:] }
	set := func(c *seawall.Cache, key string) bool { return c.Set(key, valueOf(key), ttl) == nil }
	theirSet := func(c theirs, key string) bool { c.Set(key, valueOf(key)); return true }

	d := newDuel(sh.name+", ", tape, func() (*seawall.Cache, error) {
		c, err := openSeawall(roomFor(sh.keys))
		if err != nil {
			return nil, err
		}
		return c, load(func(key string) bool { return set(c, key) })
	}, func() (theirs, error) {
		c, err := openOtter[string, string](roomFor(sh.keys))
		if err != nil {
			return nil, err
		}
		defer c.CleanUp()
		return c, load(func(key string) bool { return theirSet(c, key) })
	})
	d.rounds, d.goroutines = rounds, sh.goroutines
	for quarters, name := range []string{0: "Get", 1: "75% Get, 25% Set", 4: "Set"} {
		if name == "" {
			continue
		}
		perStep := batchSize
		if quarters > 0 {
			perStep = min(batchSize, 4<<20/sh.valueSize)
		}
		d.each(name, perStep, func(c *seawall.Cache, ids []int64) bool {
			key := keyAt(ids)
			if len(ids)&3 < quarters {
				return set(c, key)
			}
			v, err := c.Get(key)
			return err == nil && right(key, v)
		}, func(c theirs, ids []int64) bool {
			key := keyAt(ids)
			if len(ids)&3 < quarters {
				return theirSet(c, key)
			}
			v, ok := c.GetIfPresent(key)
			return ok && right(key, v)
		})
	}
	return d.batch
}

// An account is a value with many pointers.
type account struct {
	ID       int64
	Labels   map[string]string
	Contacts []*contact
}

type contact struct {
	Name, Address string
	Last          *record
}

const accountSize = 1500

func newAccount(_ context.Context, id int64) (*account, error) {
	key := keyOf(int(id))
	a := &account{ID: id, Labels: map[string]string{"plan": key + "p", "region": key + "r"}, Contacts: make([]*contact, 8)}
	for i := range a.Contacts {
		a.Contacts[i] = &contact{key + "n", key + "a", &record{ID: id}}
	}
	return a, nil
}

type accountOtter = *otter.Cache[int64, *account]

// accountDuel gives both a limit in bytes, and a tape of ten times the keys that fit.
func accountDuel[A any](s settings, kind string, open func(*seawall.Cache) (A, error)) *duel[A, accountOtter] {
	limit := s.MemoryLimits[0]
	prefix := fmt.Sprintf("Pointer-heavy structs in %d MiB, %s", limit>>20, kind)
	return newDuel(prefix, func() []int64 { return uniformTape(int(10 * limit / accountSize)) }, func() (a A, err error) {
		c, err := openSeawall(room{maxMemory: limit})
		if err != nil {
			return a, err
		}
		return open(c)
	}, func() (accountOtter, error) {
		return otter.New(&otter.Options[int64, *account]{
			MaximumWeight: uint64(limit), Weigher: func(int64, *account) uint32 { return accountSize },
			ExpiryCalculator: otter.ExpiryWriting[int64, *account](ttl), StatsRecorder: stats.NewCounter(),
		})
	})
}

func pointerMaps(s settings) batch {
	type accounts = *seawall.Map[int64, *account]
	d := accountDuel(s, "Map.Set", func(c *seawall.Cache) (accounts, error) {
		return seawall.NewMap(c, seawall.MapConfig[int64, *account]{Name: "bench"})
	})
	add := func(name string, mask int64) {
		d.each(name, batchSize, func(m accounts, ids []int64) bool {
			a, err := newAccount(context.Background(), ids[0]&mask)
			return errors.Join(err, m.Set(a.ID, a, ttl)) == nil
		}, func(c accountOtter, ids []int64) bool {
			a, err := newAccount(context.Background(), ids[0]&mask)
			c.Set(a.ID, a)
			return err == nil
		})
	}
	add(" that overwrites", 255)
	add(" that evicts", -1)
	return d.batch
}

func pointerLoaders(s settings) batch {
	type accounts = *guard.Loader[int64, *account]
	d := accountDuel(s, "loader", func(c *seawall.Cache) (accounts, error) {
		return guard.New(c, guard.Config[int64, *account]{Name: "bench", Load: newAccount, TTL: ttl})
	})
	d.each(" with room for a tenth", batchSize, func(l accounts, ids []int64) bool {
		a, err := l.Get(context.Background(), ids[0])
		return err == nil && a.ID == ids[0]
	}, func(c accountOtter, ids []int64) bool {
		a, err := c.Get(context.Background(), ids[0], otter.LoaderFunc[int64, *account](newAccount))
		return err == nil && a.ID == ids[0]
	})
	return d.batch
}
