package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
)

const elementValue = "0123456789abcdef"

// memberName has twelve digits, as redis-benchmark writes a random number.
func memberName(i int) string { return fmt.Sprintf("m:%012d", i) }

// A kind is a type of collection, and the way to give one its element i.
type kind struct {
	name string
	add  func(key string, i int) []string // Seawall and Redis get the same command
	mini func(m *miniredis.Miniredis, key string, i int) error
	// lookup is a command that finds a member. Redis keeps a hash table's old array until enough of them have run.
	lookup string
}

var (
	counters = &kind{
		name: "counters",
		add:  func(_ string, i int) []string { return []string{"INCR", memberName(i)} },
		mini: func(m *miniredis.Miniredis, _ string, i int) error { return second(m.Incr(memberName(i), 1)) },
	}
	hashes = &kind{
		name: "hash", lookup: "HEXISTS",
		add: func(key string, i int) []string { return []string{"HSET", key, memberName(i), elementValue} },
		mini: func(m *miniredis.Miniredis, key string, i int) error {
			m.HSet(key, memberName(i), elementValue)
			return nil
		},
	}
	sets = &kind{
		name: "set", lookup: "SISMEMBER",
		add:  func(key string, i int) []string { return []string{"SADD", key, memberName(i)} },
		mini: func(m *miniredis.Miniredis, key string, i int) error { return second(m.SAdd(key, memberName(i))) },
	}
	integerSets = &kind{
		name: "set of integers", lookup: "SISMEMBER",
		add: func(key string, i int) []string { return []string{"SADD", key, strconv.Itoa(i)} },
	}
	lists = &kind{
		name: "list",
		add:  func(key string, i int) []string { return []string{"RPUSH", key, memberName(i)} },
		mini: func(m *miniredis.Miniredis, key string, i int) error { return second(m.RPush(key, memberName(i))) },
	}
	sortedSets = &kind{
		name: "sorted set", lookup: "ZSCORE",
		add: func(key string, i int) []string { return []string{"ZADD", key, strconv.Itoa(i), memberName(i)} },
		mini: func(m *miniredis.Miniredis, key string, i int) error {
			return second(m.ZAdd(key, float64(i), memberName(i)))
		},
	}
	places = &kind{ // a grid from the equator northwards, 32 wide and 111 m apart
		name: "geo", lookup: "ZSCORE",
		add: func(key string, i int) []string {
			return []string{"GEOADD", key, strconv.Itoa(i%32) + "e-3", strconv.Itoa(i/32) + "e-3", memberName(i)}
		},
	}
	streams = &kind{
		name: "stream",
		add: func(key string, i int) []string {
			return []string{"XADD", key, strconv.Itoa(i+1) + "-0", "f", elementValue}
		},
		mini: func(m *miniredis.Miniredis, key string, i int) error {
			return second(m.XAdd(key, strconv.Itoa(i+1)+"-0", []string{"f", elementValue}))
		},
	}
	bitmaps = &kind{
		name: "bitmap",
		add:  func(key string, i int) []string { return []string{"SETBIT", key, strconv.Itoa(8*i + 7), "1"} },
	}
	hyperLogLogs = &kind{
		name: "HyperLogLog",
		add:  func(key string, i int) []string { return []string{"PFADD", key, memberName(i)} },
		mini: func(m *miniredis.Miniredis, key string, i int) error { return second(m.PfAdd(key, memberName(i))) },
	}
)

// data is collections of n elements, named k0, k1 and so on. Each shares half of its elements with the next.
type data struct {
	*kind
	keys, n int
	same    bool // they all have the same elements instead
}

func (d data) each(add func(key string, i int) error) error {
	for k := range d.keys {
		key, first := "k"+strconv.Itoa(k), k*d.n/2
		if d.same {
			first = 0
		}
		for i := range d.n {
			if err := add(key, first+i); err != nil {
				return fmt.Errorf("%s: %w", strings.Join(d.add(key, first+i), " "), err)
			}
		}
	}
	return nil
}

func (d data) fillSeawall(c *seawall.Cache) error {
	table, call := command.NewTable(), command.Call{DB: c.Commands}
	return d.each(func(key string, i int) error {
		call.Reply.Buf = call.Reply.Buf[:0]
		return table.Do(&call, d.add(key, i))
	})
}

func (d data) openSeawall() (*seawall.Cache, error) {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		return nil, err
	}
	return c, d.fillSeawall(c)
}

func (d data) openMiniredis() (*miniredis.Miniredis, error) {
	m := miniredis.NewMiniRedis()
	return m, d.each(func(key string, i int) error { return d.mini(m, key, i) })
}

var flushAll = []string{"FLUSHALL", "SYNC"}

// fillRedis leaves the server with d and nothing else.
func (d data) fillRedis(s redisServer) error {
	batch := [][]string{flushAll}
	send := func() error {
		err := s.send(batch...)
		batch = batch[:0]
		return err
	}
	err := d.each(func(key string, i int) error {
		if batch = append(batch, d.add(key, i)); d.lookup != "" && i%4 == 0 {
			batch = append(batch, []string{d.lookup, key, "0"})
		}
		if len(batch) < 10_000 {
			return nil
		}
		return send()
	})
	if err != nil {
		return err
	}
	return send()
}
