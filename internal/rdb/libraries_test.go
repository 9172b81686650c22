package rdb

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzDecodeLibraries(f *testing.F) {
	f.Add([]byte("\xf5\x03abc\xf5\x40\x01d"))
	f.Add([]byte("\xf5\xc3\x05\x0b\x00a\xe0\x01\x00"))
	f.Add([]byte("\xf5\xc3\x02\x80\xff\xff\xff\xff\x20\x00"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		payload = binary.LittleEndian.AppendUint16(payload, versionPlain)
		sources, err := DecodeLibraries(string(binary.LittleEndian.AppendUint64(payload, checksum(payload))))
		if err == nil {
			again, err := DecodeLibraries(EncodeLibraries(sources))
			require.NoError(t, err)
			require.Equal(t, sources, again)
		}
	})
}
