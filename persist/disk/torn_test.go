package disk

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostSectorIsATornTailWhereverTheFrameBegins(t *testing.T) {
	const sectors = 4
	payload := bytes.Repeat([]byte("x"), 2*sectorSize)
	for at := range sectorSize {
		s := segment{header: header{salt: 7}, bytes: make([]byte, sectors*sectorSize)}
		written := extent{used: at}
		require.NoError(t, s.append(&written, describe(payload), payload))
		for lost := 0; lost < written.used; lost += sectorSize {
			data := bytes.Clone(s.bytes)
			clear(data[lost : lost+sectorSize])
			assert.True(t, isTorn(data, s.salt, at, false), "a frame at %d without the sector at %d", at, lost)
		}
	}
}
