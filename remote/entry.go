package remote

import (
	_ "embed"
	"encoding/binary"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/s2"
	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/fleet"
)

//go:embed entry.lua
var entrySource string

var entryScript = redis.NewScript(entrySource)

func (t *Tier) entryKey(key fleet.Key) string {
	return t.options.Prefix + strconv.Itoa(len(key.Loader)) + ":" + key.Loader + ":" + key.Key
}

// entryCommand runs an operation of entry.lua.
func (t *Tier) entryCommand(key fleet.Key, args ...any) command {
	return command{script: entryScript, key: t.entryKey(key), args: args}
}

// An entry's value in Redis is, with numbers in eight little-endian bytes:
//
//	checksum | born | due | stale | deadline | form (1 byte) | the encoded value
//
// The checksum is xxhash of the rest, seeded with the loader's shape. So garbage and another shape are the same thing.
const (
	wordSize   = 8
	headerSize = 5*wordSize + 1

	compressFrom = 1 << 10
	// maxValue is the size of the largest encoded value that is shared.
	maxValue = 16 << 20
)

// The forms of an entry.
const (
	plain byte = iota
	compressed
	absent
)

func checksum(shape uint64, data []byte) uint64 {
	var d xxhash.Digest
	d.ResetWithSeed(shape)
	_, _ = d.Write(data) // it cannot fail
	return d.Sum64()
}

func encodeEntry(e *fleet.Entry, shape uint64) []byte {
	data := make([]byte, wordSize, headerSize+len(e.Value))
	for _, at := range [...]int64{e.Born, e.Due, e.Stale, e.Deadline} {
		data = binary.LittleEndian.AppendUint64(data, uint64(at))
	}
	data = append(append(data, plain), e.Value...)
	if e.Absent {
		data[headerSize-1] = absent
	} else if len(e.Value) >= compressFrom {
		if small := s2.Encode(nil, data[headerSize:]); len(small) < len(e.Value)*7/8 {
			data = append(append(data[:headerSize-1], compressed), small...)
		}
	}
	binary.LittleEndian.PutUint64(data, checksum(shape, data[wordSize:]))
	return data
}

// entryID is what entry.lua knows a value by, whether or not that is an entry.
func entryID(value string) string { return "=" + value[:min(len(value), wordSize)] }

// decodeEntry returns nil for anything but an entry of the shape.
func decodeEntry(value string, shape uint64) *fleet.Entry {
	data := []byte(value)
	if len(data) < headerSize || binary.LittleEndian.Uint64(data) != checksum(shape, data[wordSize:]) {
		return nil
	}
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(data[i*wordSize:])) }
	e := &fleet.Entry{Born: word(1), Due: word(2), Stale: word(3), Deadline: word(4), Value: value[headerSize:], ID: entryID(value)}
	switch data[headerSize-1] {
	case plain:
	case absent:
		e.Absent = true
	case compressed:
		if size, err := s2.DecodedLen(data[headerSize:]); err != nil || size > maxValue {
			return nil
		}
		whole, err := s2.Decode(nil, data[headerSize:])
		if err != nil {
			return nil
		}
		e.Value = string(whole)
	default:
		return nil
	}
	return e
}

// A reply is the array that a script returned, or nil if it failed. What it lacks reads as zero.
type reply []any

func replyOf(cmd *redis.Cmd) reply {
	items, _ := cmd.Slice()
	return items
}

func item[T string | int64](r reply, i int) (value T) {
	if i < len(r) {
		value, _ = r[i].(T)
	}
	return value
}
