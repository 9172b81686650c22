package rdb

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheChecksumIsTheSameSixteenBytesAtATime(t *testing.T) {
	require.Equal(t, uint64(0xe9c6d914c4b8d9ca), checksum([]byte("123456789")))
	data := make([]byte, 100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for n := range data {
		require.Equal(t, update(0, data[:n]), checksum(data[:n]), n)
	}
}
