package rdb

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/list"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/stream"
	"github.com/seawall/seawall/internal/zset"
)

// sealed gives a value's bytes a footer.
func sealed(body string, version uint16) string {
	b := binary.LittleEndian.AppendUint16([]byte(body), version)
	return string(binary.LittleEndian.AppendUint64(b, checksum(b)))
}

func sized(s string) string {
	var w writer
	w.string(s)
	return string(w)
}

func listpackOf(elements ...string) string {
	var (
		l listpackWriter
		w writer
	)
	for _, s := range elements {
		l.string(s)
	}
	w.listpack(&l, new(listpackWriter))
	return string(w)
}

// ziplistOf takes encoded elements, and leaves blank what reading forwards does not use.
func ziplistOf(elements ...string) string {
	rest := strings.Repeat("\x00", 7) + strings.Join(elements, "\x00") + endMark
	return sized(string(binary.LittleEndian.AppendUint32(nil, uint32(4+len(rest)))) + rest)
}

// fifth is the ID 5-0.
const fifth = "\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00\x00"

// describe lists all that is in a value.
func describe(v Value) (parts []string) {
	add := func(values ...any) { parts = append(parts, strings.TrimSpace(fmt.Sprintln(values...))) }
	switch v.Kind {
	case cell.List:
		return list.Of(&v.Cell).Range(0, list.Of(&v.Cell).Len())
	case cell.Set:
		parts = set.Of(&v.Cell).Members()
	case cell.SortedSet:
		for member, score := range zset.Of(&v.Cell).All {
			add(member, score+0)
		}
	case cell.Hash:
		for field, value := range hash.Of(&v.Cell).All {
			add(field, value, hash.Of(&v.Cell).Deadline(field)%1000)
		}
	case cell.Stream:
		s := stream.Of(&v.Cell)
		add(s.Marks())
		s.Ascend(stream.ID{}, stream.MaxID(), func(e stream.Entry) bool {
			add(e.ID(), e.AppendFields(nil))
			return true
		})
		for g := range s.Groups() {
			add(g.Name(), g.Position(), g.PendingCount(), g.ConsumerCount())
		}
		return parts
	default:
		return []string{v.String}
	}
	slices.Sort(parts)
	return parts
}

const moment = "\x07\x00\x00\x00\x00\x00\x00\x00"

var (
	oneNode = "\x01" + sized(fifth) + listpackOf("1", "0", "1", "f", "0", "2", "0", "0", "v", "4") + "\x01\x05\x00"
	pending = "\x01" + fifth + moment + "\x01"

	// valid has a value of each type. Those that Redis 7.2 and 8 write are also tested against them, with the commands.
	valid = map[string][]string{
		"\x00\xc3\x04\x06\x00a\x60\x00": {"aaaaaa"},
		"\x00\xc1\xfe\xff":              {"-2"},
		"\x01\x02\x01a\x00":             {"a", ""},
		"\x02\x02\x01a\xc0\x07":         {"7", "a"},
		"\x03\x02\x01a\x031.5\x01b\xff": {"a 1.5", "b -Inf"},
		"\x04\x01\x01f\x01v":            {"f v 807"},
		"\x0a" + ziplistOf("\x01a", "\xf1", "\xfd", "\xfe\xff", "\xc0\x00\x01", "\xf0\x00\x00\x80", "\x40\x01b"): {
			"a", "0", "12", "-1", "256", "-8388608", "b",
		},
		"\x0b" + sized("\x02\x00\x00\x00\x01\x00\x00\x00\xff\xff"): {"-1"},
		"\x0c" + ziplistOf("\x01a", "\xf3"):                        {"a 2"},
		"\x0d" + ziplistOf("\x01f", "\x01v"):                       {"f v 807"},
		"\x0e\x02" + ziplistOf("\x01a") + ziplistOf("\x01b"):       {"a", "b"},
		"\x10" + listpackOf("f", "v"):                              {"f v 807"},
		"\x11" + listpackOf("a", "inf"):                            {"a +Inf"},
		"\x12\x02\x01\x01a\x02" + listpackOf("b"):                  {"a", "b"},
		"\x14" + listpackOf("a"):                                   {"a"},
		"\x16\x01\x01f\x01v" + moment:                              {"f v 7"},
		"\x18" + moment + "\x02\x02\x01f\x01v\x00\x01g\x01w":       {"f v 8", "g w 807"},
		"\x19" + moment + listpackOf("f", "v", "9"):                {"f v 9"},
		"\x0f" + oneNode + "\x01\x01g\x05\x00" + pending + "\x01\x01c" + moment + "\x01" + fifth: {
			"{{5 0} {0 0} 1}", "{5 0} [f v]", "g {{5 0} -1} 1 1",
		},
		"\x1a" + oneNode + "\x05\x00\x02\x00\x03\x00" + "\x09\x09\x01\x01p\x01\x01i\x05\x00\x01\x00": {"{{5 0} {2 0} 3}", "{5 0} [f v]"},
	}
)

func TestEveryTypeIsRead(t *testing.T) {
	for body, want := range valid {
		v, err := Decode(sealed(body, versionValkey))
		require.NoError(t, err, "%q", body)
		assert.Equal(t, want, describe(v), "%q", body)
		for size := range len(body) {
			_, err := Decode(sealed(body[:size], versionValkey))
			assert.ErrorIs(t, err, errs.ErrPayload, "%q", body[:size])
		}
	}
}

func TestAWrongFooterIsRefused(t *testing.T) {
	good := Encode(Value{Kind: cell.String, String: "v"})
	for _, payload := range []string{"", good[2:], "\x00\x01w" + good[3:], sealed("\x00\x01v", versionNewest+1)} {
		_, err := Decode(payload)
		assert.ErrorIs(t, err, errs.ErrChecksum, "%q", payload)
	}
}

func TestWhatCannotBeAValueIsRefusedCheaply(t *testing.T) {
	const huge = "\x81\x7f\xff\xff\xff\xff\xff\xff\xff"
	group := "\x0f" + oneNode + "\x01\x01g\x05\x00"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for body, reason := range map[string]string{
		"\x07":                                  "not supported",
		"\x00\x01vv":                            "follow",
		"\x01\x00":                              "empty",
		"\x01" + huge:                           "too soon",
		"\x0f" + huge:                           "too soon",
		"\x00" + huge:                           "512 MiB",
		"\x00\xc3\x02\x80\x10\x00\x00\x00\x00a": "compressed",
		"\x00\xc3\x02\x03\x20\x00":              "compressed",
		"\x02\x02\x01a\x01a":                    "twice",
		"\x10" + listpackOf("f", "1", "f", "2"): "twice",
		"\x11" + listpackOf("a", "1", "a", "2"): "twice",
		"\x03\x01\x01a\xfd":                     "NaN",
		"\x16\x01\x01f\x01v" + moment:           "release candidate",
		group + pending + "\x00":                "no owner",
		group + "\x00\x01\x01c" + moment + "\x01" + fifth:                 "not pending",
		"\x0f" + strings.TrimSuffix(oneNode, "\x05\x00") + "\x04\x00\x00": "past",
	} {
		_, err := Decode(sealed(body, versionPlain))
		assert.ErrorIs(t, err, errs.ErrPayload, "%q", body)
		assert.ErrorContains(t, err, reason, "%q", body)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestSharedNamesCannotExpandWithoutBound(t *testing.T) {
	elements := []string{"0", "0", "1", strings.Repeat("n", 50_000), "0"}
	for i := range 3000 {
		elements = append(elements, "2", fmt.Sprint(i), "0", "", "4")
	}
	_, err := Decode(sealed("\x0f\x01"+sized(fifth)+listpackOf(elements...), versionPlain))
	assert.ErrorContains(t, err, "proportion")
}

// Whatever is accepted must be a sound value: one that survives another dump, and the cache's own log.
func FuzzDecode(f *testing.F) {
	for body := range valid {
		f.Add(body)
		v, err := Decode(sealed(body, versionValkey))
		require.NoError(f, err)
		payload := Encode(v)
		f.Add(payload[:len(payload)-footerSize])
	}
	f.Fuzz(func(t *testing.T, body string) {
		v, err := Decode(sealed(body, versionValkey))
		if err != nil {
			require.ErrorIs(t, err, errs.ErrPayload)
			return
		}
		if v.Cell.Large != nil {
			v.Cell.Large = cell.Clone(v.Cell.Large)
		}
		again, err := Decode(Encode(v))
		require.NoError(t, err)
		require.Equal(t, describe(v), describe(again))
	})
}

func TestAHashIsPackedIfItFitsAndHasNoFieldTwice(t *testing.T) {
	for _, n := range []int{hash.MaxPacked, hash.MaxPacked + 1} {
		var fields listpackWriter
		for i := range n {
			fields.string("a-field-named-" + decimal(int64(i)))
			fields.string("a value")
		}
		decode := func() (Value, error) {
			w := writer{typeHashListpack}
			w.listpack(&fields, new(listpackWriter))
			return Decode(w.seal(versionPlain))
		}
		v, err := decode()
		require.NoError(t, err)
		assert.Equal(t, n, hash.Of(&v.Cell).Len())
		assert.Equal(t, n <= hash.MaxPacked, v.Cell.Large == nil)

		fields.string("a-field-named-7")
		fields.string("")
		_, err = decode()
		assert.ErrorIs(t, err, errs.ErrPayload)
	}
}
