package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/expire"
)

func TestWatchServesThePageBesideATakenPortUntilItIsStopped(t *testing.T) {
	taken, err := listen(0)
	require.NoError(t, err)
	defer taken.Close()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		defer out.Close()
		done <- withDatabase(ctx, func(db *database) error { return watch(ctx, out, db, taken.Addr().(*net.TCPAddr).Port) })
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	printed.Close()
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	require.NotEqual(t, "http://"+taken.Addr().String()+"/", url)

	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<bdi>user</bdi>")

	stop()
	assert.NoError(t, <-done)
}

func TestWatchRefusesAPortOutOfRange(t *testing.T) {
	_, err := listen(70_000)
	assert.ErrorContains(t, err, "-port")
}

func TestWatchPlaysEveryScenario(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 70*time.Second)
		defer stop()
		require.NoError(t, withDatabase(ctx, func(db *database) error {
			users, err := newSeawall(ctx, db, expire.System{}, watchTTL)
			require.NoError(t, err)
			defer users.Close()
			var out strings.Builder
			require.NoError(t, trouble(ctx, &out, db, users))

			for _, s := range scenarios {
				assert.Contains(t, out.String(), s.title)
			}
			stats := users.Stats()
			assert.Positive(t, stats.Filtered)
			assert.Positive(t, stats.Ends.Backup)
			assert.Positive(t, stats.Ends.Shared)
			return nil
		}))
	})
}
