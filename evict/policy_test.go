package evict

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
)

func TestNamesRoundTrip(t *testing.T) {
	for p := Policy(0); p.Valid(); p++ {
		text, err := p.MarshalText()
		require.NoError(t, err)
		for _, dash := range []string{"-", "_", ""} {
			got := Policy(99)
			require.NoError(t, got.UnmarshalText([]byte(strings.ToUpper(strings.ReplaceAll(string(text), "-", dash)))))
			assert.Equal(t, p, got)
		}
	}
}

func TestUnknownPoliciesAreRefused(t *testing.T) {
	p := FIFO
	err := p.UnmarshalText([]byte("lru"))
	require.ErrorIs(t, err, errs.ErrInvalid)
	require.ErrorContains(t, err, "allkeys-lru")
	assert.Equal(t, FIFO, p)

	p++
	_, err = p.MarshalText()
	require.ErrorIs(t, err, errs.ErrInvalid)
	assert.Equal(t, "Policy(11)", p.String())
	assert.False(t, p.Covers(true))
}

func TestPoliciesCoverWhatTheirNamesSay(t *testing.T) {
	for p := Policy(0); p.Valid(); p++ {
		assert.Equal(t, p != NoEviction, p.Covers(true), p)
		assert.Equal(t, p == FIFO || strings.HasPrefix(p.String(), "allkeys"), p.Covers(false), p)
	}
}
