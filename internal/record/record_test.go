package record_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/record"
)

// encodings are part of the file format.
var encodings = map[string]record.Record{
	"\x01\x04db:0":           {Op: record.Space, Key: "db:0"},
	"\x02\x00\x00\x01\xff":   {Op: record.String, Deadline: due.Never, Value: "\xff"},
	"\x03\x01k\x00\x02\x01v": {Op: record.Packed, Key: "k", Deadline: due.Never, Kind: cell.Hash, Value: "v"},
	"\x04\x01k\x00\x06":      {Op: record.Large, Key: "k", Deadline: due.Never, Kind: cell.Stream},
	"\x05\x01k":              {Op: record.Select, Key: "k"},
	"\x07\x01k":              {Op: record.Delete, Key: "k"},
	"\x09\x01k\x02to":        {Op: record.Move, Key: "k", Value: "to"},
	"\x0a":                   {Op: record.Clear},
	"\x0b\x01k\x03":          {Op: record.Send, Key: "k", DB: 3},
	"\x0c\x0f":               {Op: record.Swap, DB: 15},

	"\x08\x01k\x01\x02\x01\x00\x00\x00\x00\x00\x00": {Op: record.Deadline, Key: "k", Deadline: 0x102},
	"\x06\x03\x01a\x01b\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01": {
		Op: record.Edit, Change: change.Change{Op: 3, A: "a", B: "b", N: 1, M: math.MinInt64},
	},
}

func decode(payload []byte) (r record.Record, more bool, err error) {
	reader := record.NewReader(payload)
	err = reader.Next(&r)
	return r, reader.More(), err
}

func TestRecordsHaveTheDocumentedEncoding(t *testing.T) {
	for encoded, want := range encodings {
		assert.Equal(t, encoded, string(record.Append(nil, &want)))
		got, more, err := decode([]byte(encoded))
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.False(t, more)
	}
}

func TestCutAndUnknownRecordsAreMalformed(t *testing.T) {
	bad := []string{"\x00", "\x0b", "\xff", "\x07\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"}
	for encoded := range encodings {
		for n := range len(encoded) {
			bad = append(bad, encoded[:n])
		}
	}
	for _, payload := range bad {
		_, _, err := decode([]byte(payload))
		assert.ErrorIs(t, err, record.ErrMalformed, "%q", payload)
	}
}
