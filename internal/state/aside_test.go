package state_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
)

func TestLargeCollectionsAreOfTheSnapshotsInstantWhileTheyAreWritten(t *testing.T) {
	const keys, elements = 4, 3000
	source, loaded := newReplica(t), newReplica(t)
	write := func(key, i int, value string) {
		k, element := strconv.Itoa(key), strconv.Itoa(i)+strings.Repeat("e", 50)
		must(source.keys.HSet("hash"+k, element, value))
		must(source.keys.SAdd("set"+k, element+value))
		must(source.keys.LPush("list"+k, element+value))
	}
	for i := range keys * elements {
		write(i/elements, i%elements, "old")
	}
	fields, members, list := cachetest.Must(source.keys.HGetAll("hash0")), cachetest.Must(source.keys.SMembers("set0")),
		cachetest.Must(source.keys.LRange("list0", 0, -1))

	payloads := 0
	require.NoError(t, source.copyTo(func(payload []byte) error {
		for key := range keys {
			write(key, payloads, "new")
		}
		payloads++
		return loaded.Apply(payload)
	}))
	require.Greater(t, payloads, keys)
	for key := range keys {
		k := strconv.Itoa(key)
		require.Equal(t, fields, cachetest.Must(loaded.keys.HGetAll("hash"+k)))
		require.Equal(t, slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(cachetest.Must(loaded.keys.SMembers("set"+k)))))
		require.Equal(t, list, cachetest.Must(loaded.keys.LRange("list"+k, 0, -1)))
	}
}
