package keyspace

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

func keyInShard(ks *Keyspace, shard int) string {
	for i := 0; ; i++ {
		if key := strconv.Itoa(i); ks.space.Index(ks.hash(key)) == shard {
			return key
		}
	}
}

func TestASparseHoldGivesUpIfAShardIsUsedOrObservedWhileItWaits(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(h Handle, key string) error
		runs      bool
	}{
		"a read":  {func(h Handle, key string) error { _, _ = h.Get(key); return nil }, true},
		"a write": {func(h Handle, key string) error { return h.Set(key, "v", 0) }, false},
		"a watch": {func(h Handle, key string) error { _, err := h.Watch([]string{key}); return err }, false},
	} {
		t.Run(name, func(t *testing.T) {
			h, err := New(store.New(store.Config{Clock: expire.System{}}), Config{})
			require.NoError(t, err)
			defer h.Store().Close()
			used, unused := keyInShard(h.ks, 1), keyInShard(h.ks, 2)
			require.NoError(t, h.Set(used, "v", 0))

			ran := make(chan bool, 1)
			require.NoError(t, h.Atomically([]string{used}, func(Handle) error {
				go func() { ran <- h.ks.sparsely(1, (*Tx).clear) }()
				// Once it has the first shard, it has chosen the others.
				require.Eventually(t, func() bool { return h.ks.space.Shard(0).Sequence()&1 != 0 }, time.Minute, time.Millisecond)
				return tc.meanwhile(h, unused)
			}))
			assert.Equal(t, tc.runs, <-ran)
			assert.Equal(t, tc.runs, h.ks.space.Shard(1).Unused())
		})
	}
}
