package state_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/record"
)

func TestASnapshotIsOfOneInstantWhileDatabasesAreSwapped(t *testing.T) {
	const keys = 12_000
	source, loaded, value := newReplica(t), newReplica(t), strings.Repeat("v", 200)
	for i := range keys {
		must(0, source.keys.Set(strconv.Itoa(i), value, 0))
	}
	must(0, cachetest.Must(source.keys.Select(1)).Set("one", value, 0))
	abort := errors.New("abort")
	require.ErrorIs(t, source.copyTo(func([]byte) error { return errors.Join(source.keys.SwapDB(0, 1), abort) }), abort)

	at := 1 // where the many keys are, from now on in databases that are opened after the cut
	require.NoError(t, source.copyTo(func(payload []byte) error {
		must(0, source.keys.SwapDB(at, at+1))
		at++
		db := cachetest.Must(source.keys.Select(at))
		for i := range 100 {
			must(0, db.Set(strconv.Itoa(100*at+i), "later", 0))
			must(db.Move(strconv.Itoa(5000+100*at+i), 0))
		}
		if at == 4 {
			must(0, db.FlushDB())
		}
		return loaded.Apply(payload)
	}))
	require.Greater(t, at, 4)
	require.NoError(t, source.store.Check())
	require.Equal(t, []string{"one"}, cachetest.Must(loaded.keys.Keys("*")))
	many := cachetest.Must(loaded.keys.Select(1))
	for i := range keys {
		require.Equal(t, value, cachetest.Must(many.Get(strconv.Itoa(i))))
	}
}

func TestOnlyDatabasesSwapAndSend(t *testing.T) {
	first, other := record.Record{Op: record.Space, Key: "db:0"}, record.Record{Op: record.Space, Key: "map:m"}
	stored := record.Record{Op: record.String, Key: "k"}
	for name, records := range map[string][]record.Record{
		"swap of a map":    {other, {Op: record.Swap, DB: 1}},
		"send from a map":  {other, stored, {Op: record.Send, Key: "k", DB: 1}},
		"no such database": {first, {Op: record.Swap, DB: 16}},
		"missing key":      {first, {Op: record.Send, Key: "k", DB: 1}},
	} {
		require.Error(t, newReplica(t).Apply(payloadOf(records...)), name)
	}
}
