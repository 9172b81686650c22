package rdb

import (
	"math"
	"slices"
	"strconv"

	"github.com/seawall/seawall/internal/stream"
)

// The limits of one command, which only a single element exceeds.
const (
	commandWords = 2000
	commandBytes = 512 << 10
)

// Commands calls emit with plain Redis commands that build, at a key that is missing, the value in a payload from
// [Encode]. The first creates the key. The words are valid until emit returns, and its first error ends the walk.
//
// All of the value arrives, except for when a stream's consumers were last seen, which no command sets.
func Commands(key, payload string, emit func(words []string) error) error {
	body := payload[:len(payload)-footerSize]
	b := builder{reader: &reader{body, new(decoding)}, key: key, emit: emit}
	switch b.byte() {
	case typeString:
		s := b.string()
		for b.send("SET", key, ""); s != ""; s = s[min(len(s), commandBytes):] {
			b.send("APPEND", key, s[:min(len(s), commandBytes)])
		}
	case typeList:
		b.members("RPUSH", func() { b.add(b.string()) })
	case typeSet:
		b.members("SADD", func() { b.add(b.string()) })
	case typeHash:
		b.members("HSET", func() { b.add(b.string(), b.string()) })
	case typeZSet:
		b.members("ZADD", func() {
			member := b.string()
			b.add(strconv.FormatFloat(math.Float64frombits(b.littleEndian(8)), 'g', -1, 64), member)
		})
	case typeHashTTLs:
		b.hashWithTTLs()
	default:
		v := b.restart(body).value()
		if b.ok() {
			b.stream(stream.Of(&v.Cell))
		}
	}
	return b.err
}

// A builder turns what it reads into commands. A failure of emit is the reader's, and so ends its loops.
type builder struct {
	*reader
	key   string
	emit  func([]string) error
	words []string
	bytes int
}

func (b *builder) restart(data string) *reader {
	b.data, b.allowance = data, maxExpansion*int64(len(data))
	return b.reader
}

func (b *builder) send(words ...string) {
	if b.ok() {
		b.err = b.emit(words)
	}
}

func (b *builder) add(words ...string) {
	for _, word := range words {
		b.words, b.bytes = append(b.words, word), b.bytes+len(word)
	}
}

// members reads a count, and sends in commands of this name what so many calls of next add.
func (b *builder) members(name string, next func()) {
	for left := b.length(); left > 0 && b.ok(); b.send(b.words...) {
		b.words, b.bytes = append(b.words[:0], name, b.key), 0
		for ; left > 0 && len(b.words) < commandWords && b.bytes < commandBytes; left-- {
			next()
		}
	}
}

// hashWithTTLs sets every field before any deadline, so that the key cannot expire while it has more fields to get.
func (b *builder) hashWithTTLs() {
	earliest, fields := b.signed(8), b.data
	b.members("HSET", func() {
		b.length()
		b.add(b.string(), b.string())
	})
	for range b.restart(fields).each {
		after, field, _ := b.count(), b.string(), b.string()
		if after != 0 {
			b.send("HPEXPIREAT", b.key, decimal(earliest+after-1), "FIELDS", "1", field)
		}
	}
}

func idText(id stream.ID) string {
	return strconv.FormatUint(id.Ms, 10) + "-" + strconv.FormatUint(id.Seq, 10)
}

// stream gives each pending entry that has been deleted a stand-in for a while, since only an entry can be claimed.
func (b *builder) stream(s *stream.Stream) {
	b.send("XGROUP", "CREATE", b.key, "", "0", "MKSTREAM")
	b.send("XGROUP", "DESTROY", b.key, "")
	deleted := deletedPending(s)
	b.entries(s, deleted)
	for g := range s.Groups() {
		b.group(g)
	}
	for _, id := range deleted {
		if s.Len() > 0 && s.First().Less(id) { // the others are trimmed, which does not count as a deletion
			b.send("XDEL", b.key, idText(id))
		}
	}
	b.send("XTRIM", b.key, "MAXLEN", decimal(s.Len()))
	marks := s.Marks()
	b.send("XSETID", b.key, idText(marks.Last), "ENTRIESADDED", decimal(marks.Added), "MAXDELETEDID", idText(marks.MaxDeleted))
	for g := range s.Groups() { // last, as Redis 8 lets no group have read more entries than were added
		b.send("XGROUP", "SETID", b.key, g.Name(), idText(g.Position().Last), "ENTRIESREAD", decimal(g.Position().Read))
	}
}

func deletedPending(s *stream.Stream) (ids []stream.ID) {
	for g := range s.Groups() {
		g.Pending(nil, stream.ID{}, func(id stream.ID, _ stream.Delivery) bool {
			if _, found := s.Get(id); !found {
				ids = append(ids, id)
			}
			return true
		})
	}
	slices.SortFunc(ids, stream.ID.Compare)
	return slices.Compact(ids)
}

func (b *builder) entries(s *stream.Stream, standIns []stream.ID) {
	addUpTo := func(last stream.ID) {
		for ; len(standIns) > 0 && !last.Less(standIns[0]); standIns = standIns[1:] {
			b.send("XADD", b.key, idText(standIns[0]), "", "")
		}
	}
	s.Ascend(stream.ID{}, stream.MaxID(), func(e stream.Entry) bool {
		addUpTo(e.ID())
		b.words = e.AppendFields(append(b.words[:0], "XADD", b.key, idText(e.ID())))
		b.send(b.words...)
		return b.ok()
	})
	addUpTo(stream.MaxID())
}

func (b *builder) group(g *stream.Group) {
	b.send("XGROUP", "CREATE", b.key, g.Name(), "0")
	for c := range g.Consumers() {
		b.send("XGROUP", "CREATECONSUMER", b.key, g.Name(), c.Name())
		g.Pending(c, stream.ID{}, func(id stream.ID, d stream.Delivery) bool {
			b.send("XCLAIM", b.key, g.Name(), c.Name(), "0", idText(id), "TIME", decimal(d.At), "RETRYCOUNT", decimal(d.Count), "FORCE", "JUSTID")
			return b.ok()
		})
	}
}
