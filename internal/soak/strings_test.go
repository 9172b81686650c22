package soak

import (
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/types"
)

// A kind is a type of key: a command that reads all of it, and a source of others.
type kind struct {
	name   string
	whole  func(key string) command
	random func(d draw, s *slot) command
}

const ballastSize = 5000

var (
	kinds = []*kind{
		{"string", get, stringCommand}, {"bitmap", get, bitmapCommand}, {"hll", pfCount, hllCommand},
		{"hash", wholeHash, hashCommand}, {"list", wholeList, listCommand}, {"set", wholeSet, setCommand},
		{"zset", wholeZSet, zsetCommand}, {"geo", wholeGeo, geoCommand}, {"stream", wholeStream, streamCommand},
	}
	// ballast always has a TTL, and there is more of it than fits.
	ballast = &kind{"ballast", get, func(d draw, s *slot) command { return set(s.key, d.text(ballastSize), d.deadline()) }}
)

func itoa[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func get(key string) command {
	return command{"GET", []string{},
		func(db types.Commands) string { return reply(db.Get(key)) },
		func(v *value) expectation { return wantIf(v.exists(), v.text) }}
}

func set(key, text string, deadline int64) command {
	args, options := []string{text}, types.SetArgs{}
	if deadline != 0 {
		args, options.ExpireAt = append(args, "PXAT", itoa(deadline)), time.UnixMilli(deadline)
	}
	return command{"SET", args,
		func(db types.Commands) string {
			_, err := db.SetArgs(key, text, options)
			return reply("OK", err)
		},
		func(v *value) expectation {
			v.text, v.deadline = text, deadline
			return want("OK")
		}}
}

func del(key string) command {
	return command{"DEL", []string{},
		func(db types.Commands) string { return reply(db.Del(key)) },
		func(v *value) expectation {
			existed := v.exists()
			*v = value{}
			return want(existed)
		}}
}

func lifetimeCommand(d draw, key string) command {
	if d.IntN(3) == 0 {
		return command{"PERSIST", []string{},
			func(db types.Commands) string { return reply(db.Persist(key)) },
			func(v *value) expectation {
				had := v.deadline != 0
				v.deadline = 0
				return want(had)
			}}
	}
	deadline := d.deadline()
	return command{"PEXPIREAT", []string{itoa(deadline)},
		func(db types.Commands) string { return reply(db.ExpireAt(key, time.UnixMilli(deadline))) },
		func(v *value) expectation {
			v.deadline = deadline
			return want(v.exists())
		}}
}

func stringCommand(d draw, s *slot) command {
	text := d.text(s.pick(40, 8000))
	switch n := d.IntN(4); {
	case n == 0 || len(s.value.text) > s.pick(200, 30_000):
		return set(s.key, text, 0)
	case n == 1:
		return set(s.key, text, d.deadline())
	case n == 2:
		offset := d.IntN(len(s.value.text) + 10)
		return command{"SETRANGE", []string{itoa(offset), text},
			func(db types.Commands) string { return reply(db.SetRange(s.key, int64(offset), text)) },
			func(v *value) expectation {
				b := padded(v.text, offset+len(text))
				copy(b[offset:], text)
				v.text = string(b)
				return want(len(b))
			}}
	}
	return command{"APPEND", []string{text},
		func(db types.Commands) string { return reply(db.Append(s.key, text)) },
		func(v *value) expectation {
			v.text += text
			return want(len(v.text))
		}}
}

func padded(text string, length int) []byte {
	return []byte(text + strings.Repeat("\x00", max(0, length-len(text))))
}

func bitmapCommand(d draw, s *slot) command {
	if d.IntN(4) == 0 {
		return command{"BITCOUNT", []string{},
			func(db types.Commands) string { return reply(db.BitCount(s.key)) },
			func(v *value) expectation {
				n := 0
				for _, b := range []byte(v.text) {
					n += bits.OnesCount8(b)
				}
				return want(n)
			}}
	}
	offset, bit := d.IntN(s.pick(256, 160_000)), d.IntN(2)
	return command{"SETBIT", []string{itoa(offset), itoa(bit)},
		func(db types.Commands) string { return reply(db.SetBit(s.key, int64(offset), bit == 1)) },
		func(v *value) expectation {
			b, shift := padded(v.text, offset/8+1), 7-offset%8
			old := b[offset/8] >> shift & 1
			b[offset/8] ^= (old ^ byte(bit)) << shift
			v.text = string(b)
			return want(old)
		}}
}

// A HyperLogLog gets its elements in batches, so that the model stays small while the key becomes dense.
const batch = 32

func pfCount(key string) command {
	return command{"PFCOUNT", []string{},
		func(db types.Commands) string { return reply(db.PFCount(key)) },
		func(v *value) expectation {
			exact := batch * len(v.items)
			return expectation{"about " + itoa(exact), func(reply string) bool {
				n, err := strconv.Atoi(reply)
				return err == nil && max(n-exact, exact-n) <= exact/20+5
			}}
		}}
}

func hllCommand(d draw, s *slot) command {
	names := d.members(s)
	names = names[:min(len(names), 4)]
	var elements []string
	for _, name := range names {
		for i := range batch {
			elements = append(elements, name+":"+itoa(i))
		}
	}
	return command{"PFADD", elements,
		func(db types.Commands) string { return reply(db.PFAdd(s.key, elements...)) },
		func(v *value) expectation {
			if v.add(names, item{}) == 0 {
				return want(0)
			}
			return expectation{"0 or 1", func(reply string) bool { return reply == "0" || reply == "1" }}
		}}
}
