package persist_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
)

func TestSyncIsReadInItsUsualSpellings(t *testing.T) {
	for want, spellings := range map[persist.Sync][]string{
		persist.SyncEverySecond: {"everysec", "every-second", "SyncEverySecond"},
		persist.SyncAlways:      {"always", "ALWAYS"},
		persist.SyncNever:       {"no", "never"},
	} {
		text, err := want.MarshalText()
		require.NoError(t, err)
		assert.Equal(t, spellings[0], string(text))
		for _, spelling := range spellings {
			var got persist.Sync
			require.NoError(t, got.UnmarshalText([]byte(spelling)))
			assert.Equal(t, want, got)
		}
	}
	_, err := persist.ParseSync("sometimes")
	assert.ErrorIs(t, err, errs.ErrInvalid)
}
