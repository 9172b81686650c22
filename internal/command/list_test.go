package command_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
)

func TestBlockingListCommandsWaitForAnElementOrTheirTimeout(t *testing.T) {
	for served, args := range map[string][]string{
		"*2\r\n$1\r\na\r\n$1\r\nx\r\n":       {"BLPOP", "other", "a", "2"},
		"*2\r\n$1\r\na\r\n$1\r\ny\r\n":       {"BRPOP", "a", "2"},
		"*2\r\n$1\r\na\r\n*1\r\n$1\r\nx\r\n": {"BLMPOP", "2", "1", "a", "LEFT"},
		"$1\r\nx\r\n":                        {"BLMOVE", "a", "b", "LEFT", "LEFT", "2"},
		"$1\r\ny\r\n":                        {"BRPOPLPUSH", "a", "b", "2"},
	} {
		synctest.Test(t, func(t *testing.T) {
			cache, table := open(t, seawall.Options{}), command.NewTable()
			call := command.Call{DB: cache.Commands, Waiter: &command.Waiter{Context: t.Context(), Blocking: cache.Blocking}}
			time.AfterFunc(3*time.Second, func() { _, _ = cache.RPush("a", "x", "y") })
			require.NoError(t, table.Do(&call, args))
			require.NoError(t, table.Do(&call, args))
			assert.Equal(t, "*-1\r\n"+served, string(call.Reply.Buf), args[0])
		})
	}
}
