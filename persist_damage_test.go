package seawall_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/persist"
)

// largest returns the name of the largest file.
func largest(files map[string][]byte) (name string) {
	for other, data := range files {
		if len(data) > len(files[name]) {
			name = other
		}
	}
	return name
}

func TestATornLastTransactionIsDroppedWhole(t *testing.T) {
	dir := t.TempDir()
	c := cachetest.Open(t, seawall.Options{Dir: dir})
	require.NoError(t, c.MSet(map[string]string{"a": "1", "b": "1"}))
	log := largest(filesOf(t, dir))
	written := func() []byte { return bytes.TrimRight(filesOf(t, dir)[log], "\x00") }
	start := len(written())
	require.NoError(t, c.MSet(map[string]string{"a": "2", "b": "2"}))
	whole, crashed := written(), copyOf(t, dir)
	require.NoError(t, os.Remove(filepath.Join(crashed, log)))

	for end := start; end < len(whole); end++ {
		for _, zeros := range []int{0, 4096} {
			options := seawall.Options{Dir: copyOf(t, crashed), Logger: quiet}
			require.NoError(t, os.WriteFile(filepath.Join(options.Dir, log), slices.Concat(whole[:end], make([]byte, zeros)), 0o600))
			c := cachetest.Open(t, options)
			require.NoError(t, c.Set("c", "3", 0))
			require.NoError(t, c.Close())
			c = cachetest.Open(t, options)
			require.Equal(t, map[string]string{"a": "1", "b": "1", "c": "3"}, contents(c, "*"), "cut at %d, with %d zeros", end, zeros)
			require.NoError(t, c.Close())
		}
	}
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	for name, settings := range map[string]persist.Options{"log": {}, "snapshot": {SnapshotOnly: true}} {
		t.Run(name, func(t *testing.T) {
			options := seawall.Options{Dir: t.TempDir(), Persist: settings}
			c := cachetest.Open(t, options)
			for i := range 100 {
				require.NoError(t, c.Set(key(i), strings.Repeat(key(i), 3), 0))
			}
			require.NoError(t, c.Close())
			files := filesOf(t, options.Dir)
			victim := largest(files)
			files[victim][len(bytes.TrimRight(files[victim], "\x00"))/2] ^= 1
			require.NoError(t, os.WriteFile(filepath.Join(options.Dir, victim), files[victim], 0o600))

			for range 2 { // a failed Open does not keep the lock
				_, err := seawall.Open(options)
				require.ErrorContains(t, err, victim)
				assert.Regexp(t, `offset \d+.*salvage`, err.Error())
			}
			assert.Equal(t, files, filesOf(t, options.Dir))
		})
	}
}
