package rdb

import (
	"fmt"
	"math"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/list"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/zset"
)

const repeated = "a member or field comes twice"

// distinct reads the next member or field, and fails if it came before.
func (r *reader) distinct(in elements, seen *dict.Index) string {
	name := in.next()
	_, found := seen.Add(name)
	r.check(!found, repeated)
	return name
}

func (r *reader) value() (v Value) {
	switch form := r.byte(); form {
	case typeString:
		return Value{Kind: cell.String, String: r.string()}
	case typeList:
		v.push(r.plain())
	case typeListZiplist:
		v.push(r.ziplist())
	case typeQuicklistZiplists:
		for range r.each {
			v.push(r.ziplist())
		}
	case typeQuicklist:
		r.quicklist(&v)
	case typeSet:
		v = r.set(r.plain())
	case typeIntset:
		v = r.set(r.intset())
	case typeSetListpack:
		v = r.set(r.listpack())
	case typeZSet:
		v = r.zset(r.plain(), func(elements) float64 { return math.Float64frombits(r.littleEndian(8)) })
	case typeZSetText:
		v = r.zset(r.plain(), r.textScore)
	case typeZSetZiplist:
		v = r.zset(r.ziplist(), r.packedScore)
	case typeZSetListpack:
		v = r.zset(r.listpack(), r.packedScore)
	case typeHash, typeHashZiplist, typeHashListpack, typeHashTTLs, typeHashListpackTTLs, typeValkeyHashTTLs:
		v = r.hash(form)
	case typeStream1, typeStream2, typeStream3, typeStream4, typeStream5:
		v = r.stream(form)
	default:
		r.fail(fmt.Sprintf("type %d is not supported", form))
	}
	r.check(!v.Cell.Empty(), "the collection is empty")
	return v
}

func (v *Value) push(in elements) {
	v.Kind = cell.List
	batch := make([]string, 0, 512)
	for more := in.more(); more; {
		batch = append(batch, in.next())
		if more = in.more(); !more || len(batch) == cap(batch) {
			list.Of(&v.Cell).Push(list.Right, batch...)
			batch = batch[:0]
		}
	}
}

func (r *reader) quicklist(v *Value) {
	const single, packed = 1, 2
	v.Kind = cell.List
	for range r.each {
		if node := r.length(); node == single {
			list.Of(&v.Cell).Push(list.Right, r.string())
		} else if r.check(node == packed, "a list's node has an unknown form") {
			v.push(r.listpack())
		}
	}
}

func (r *reader) set(in elements) Value {
	members := make([]string, 0, in.about)
	seen := dict.NewIndex(in.about, func(i int) string { return members[i] })
	for in.more() {
		members = append(members, r.distinct(in, &seen))
	}
	if !r.ok() {
		return Value{}
	}
	return Value{Kind: cell.Set, Cell: *set.Build(members)}
}

func (r *reader) zset(in elements, scoreIn func(elements) float64) Value {
	v := Value{Kind: cell.SortedSet}
	pairs := make([]zset.Pair, 0, in.about)
	seen := dict.NewIndex(in.about, func(i int) string { return pairs[i].Member })
	for in.more() {
		pair := zset.Pair{Member: r.distinct(in, &seen), Score: scoreIn(in)}
		r.check(!math.IsNaN(pair.Score), "a score is NaN")
		pairs = append(pairs, pair)
	}
	if r.ok() {
		zset.Fill(&v.Cell, zset.Sorted(pairs), cell.Cell{})
	}
	return v
}

func (r *reader) packedScore(in elements) float64 { return r.parseScore(in.next()) }

func (r *reader) textScore(elements) float64 {
	switch size := r.byte(); size {
	case 253:
		return math.NaN()
	case 254:
		return math.Inf(1)
	case 255:
		return math.Inf(-1)
	default:
		return r.parseScore(r.take(size))
	}
}

func (r *reader) parseScore(s string) float64 {
	score, err := num.ParseDouble(s)
	r.check(err == nil, "a score is not a number")
	return score
}

// hash keeps the fields whose deadlines have passed. The keyspace takes them out before anybody sees them.
func (r *reader) hash(form uint64) Value {
	var (
		in       elements
		earliest int64
		perField = 1 // of what in.about counts
	)
	if form == typeHashTTLs || form == typeHashListpackTTLs {
		earliest = r.signed(8)
	}
	switch form {
	case typeHashZiplist:
		in, perField = r.ziplist(), 2
	case typeHashListpack:
		in, perField = r.listpack(), 2
	case typeHashListpackTTLs:
		in, perField = r.listpack(), 3
	default:
		r.check(form != typeValkeyHashTTLs || r.version == versionValkey, "the hash is from a release candidate of Redis 7.4")
		in = r.plain()
	}
	v := Value{Kind: cell.Hash}
	h := hash.Of(&v.Cell)
	if in.about /= perField; in.about > hash.MaxPacked {
		h.Expect(in.about)
	} else if !hasFieldTTLs(form) {
		r.fewFields(in, &v.Cell)
		return v
	}
	for in.more() {
		deadline := due.Never
		if form == typeHashTTLs {
			deadline = r.fieldDeadline(r.count(), 0, earliest-1)
		}
		field, value := in.next(), in.next()
		switch form {
		case typeHashListpackTTLs:
			deadline = r.fieldDeadline(r.integer(in), 0, 0)
		case typeValkeyHashTTLs:
			deadline = r.fieldDeadline(r.signed(8), -1, 0)
		}
		r.check(h.Set(field, value, deadline), repeated)
	}
	return v
}

// fewFields reads all the fields first, so that a packed hash is written once.
func (r *reader) fewFields(in elements, c *cell.Cell) {
	pairs := make([]string, 0, 2*in.about)
	seen := dict.NewIndex(in.about, func(i int) string { return pairs[2*i] })
	for in.more() {
		pairs = append(pairs, r.distinct(in, &seen), in.next())
	}
	if r.ok() {
		hash.Fill(c, pairs)
	}
}

func hasFieldTTLs(form uint64) bool {
	return form == typeHashTTLs || form == typeHashListpackTTLs || form == typeValkeyHashTTLs
}

// fieldDeadline returns the time n after origin, unless n is the number that stands for none.
func (r *reader) fieldDeadline(n, none, origin int64) int64 {
	if n == none {
		return due.Never
	}
	r.check(origin+n > 0, "a field's deadline is out of range")
	return origin + n
}
