package rdb

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheChecksumIsThatOfOneBitAtATime(t *testing.T) {
	require.Equal(t, uint64(0xe9c6d914c4b8d9ca), checksum([]byte("123456789")))
	const alignments, longest = 16, 300
	data := make([]byte, alignments+longest)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for from := range alignments {
		var want uint64
		for to := from; to < len(data); to++ {
			require.Equal(t, want, checksum(data[from:to]), "bytes %d to %d", from, to)
			require.Equal(t, want, update(0, data[from:to]), "bytes %d to %d", from, to)
			want ^= uint64(data[to])
			for range 8 {
				want = want>>1 ^ want&1*0x95ac9329ac4bc9b5
			}
		}
	}
}
