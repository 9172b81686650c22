package types_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

func TestRestoreFollowsItsArguments(t *testing.T) {
	clock := expire.NewManual(time.Unix(1e9, 0))
	c := cachetest.Open(t, seawall.Options{Clock: clock})
	_, err := c.Dump("list")
	require.ErrorIs(t, err, seawall.ErrNotFound)
	cachetest.Must(c.RPush("list", "a", "b"))
	payload := cachetest.Must(c.Dump("list"))

	assert.True(t, cachetest.Must(c.Restore("copy", payload, types.RestoreArgs{TTL: time.Hour})))
	assert.False(t, cachetest.Must(c.Restore("copy", payload, types.RestoreArgs{})))
	_, err = c.Restore("copy", payload[1:], types.RestoreArgs{Replace: true})
	require.ErrorIs(t, err, seawall.ErrInvalid)
	_, err = c.Restore("copy", payload, types.RestoreArgs{Replace: true, TTL: 1, ExpireAt: clock.Now()})
	require.ErrorIs(t, err, seawall.ErrInvalid)
	assert.Equal(t, []string{"a", "b"}, cachetest.Must(c.LRange("copy", 0, -1)))
	assert.Equal(t, time.Hour, cachetest.Must(c.TTL("copy")))

	assert.True(t, cachetest.Must(c.Restore("copy", payload, types.RestoreArgs{Replace: true, ExpireAt: clock.Now()})))
	assert.Zero(t, cachetest.Must(c.Exists("copy")))
}

func TestRestoredFieldsKeepTheirDeadlines(t *testing.T) {
	clock := expire.NewManual(time.Unix(1e9, 0))
	c := cachetest.Open(t, seawall.Options{Clock: clock})
	cachetest.Must(c.HSetMap("hash", map[string]string{"soon": "1", "later": "2"}))
	cachetest.Must(c.HExpire("hash", time.Second, "soon"))
	cachetest.Must(c.HExpire("hash", time.Hour, "later"))
	payload := cachetest.Must(c.Dump("hash"))

	clock.Advance(time.Minute)
	cachetest.Must(c.Restore("copy", payload, types.RestoreArgs{}))
	assert.Equal(t, []string{"later"}, cachetest.Must(c.HKeys("copy")))
	clock.Advance(time.Hour)
	cachetest.Must(c.Restore("copy", payload, types.RestoreArgs{}))
	assert.Zero(t, cachetest.Must(c.DBSize()))
}
