package types_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

func TestObjectEncodingNamesTheForm(t *testing.T) {
	c, err := seawall.Open(seawall.Options{})
	require.NoError(t, err)
	defer c.Close()
	for i := range 200 {
		s := "m" + strconv.Itoa(i)
		for _, size := range []string{"large", "small"}[:max(1, 2-i)] {
			_, err1 := c.RPush(size+" list", s)
			_, err2 := c.SAdd(size+" set", s)
			_, err3 := c.ZAdd(size+" zset", types.Z{Member: s})
			_, err4 := c.HSet(size+" hash", s, s)
			require.NoError(t, errors.Join(err1, err2, err3, err4))
		}
	}
	_, err = c.SAdd("integers", "1", "2")
	require.NoError(t, err)
	for key, value := range map[string]string{"number": "-5", "short": "05", "long": strings.Repeat("x", 45)} {
		require.NoError(t, c.Set(key, value, 0))
	}
	for key, want := range map[string]string{
		"number": "int", "short": "embstr", "long": "raw", "integers": "intset",
		"small list": "listpack", "small set": "listpack", "small zset": "listpack", "small hash": "listpack",
		"large list": "quicklist", "large set": "hashtable", "large zset": "skiplist", "large hash": "hashtable",
	} {
		got, err := c.ObjectEncoding(key)
		require.NoError(t, err)
		assert.Equal(t, want, got, key)
	}
	_, err = c.ObjectEncoding("missing")
	assert.ErrorIs(t, err, seawall.ErrNotFound)
}
