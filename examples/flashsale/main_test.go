package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const dirVariable = "FLASHSALE_TEST_DIR"

// TestMain turns a child process into a shop that sells to one user for each line that it reads.
func TestMain(m *testing.M) {
	dir, isChild := os.LookupEnv(dirVariable)
	if !isChild {
		m.Run()
		return
	}
	ctx := context.Background()
	s, err := openSale(ctx, dir, stock)
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(s.recordOrders(ctx, ctx)) }()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if s.buy(lines.Text()) == nil {
			fmt.Println(lines.Text())
		}
	}
}

// sellAndKill sends 60 users to a child, kills it once it has confirmed five sales, and returns all that it confirmed.
func sellAndKill(t *testing.T, dir string, firstUser int) (confirmed []string) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), dirVariable+"="+dir), os.Stderr
	in, err := child.StdinPipe()
	require.NoError(t, err)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	for user := range 60 {
		_, err := fmt.Fprintf(in, "user-%d\n", firstUser+user)
		require.NoError(t, err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if confirmed = append(confirmed, lines.Text()); len(confirmed) == 5 {
			require.NoError(t, child.Process.Kill())
		}
	}
	require.Error(t, child.Wait())
	require.GreaterOrEqual(t, len(confirmed), 5)
	return confirmed
}

func recorded(t *testing.T, s *sale) (buyers []string) {
	t.Helper()
	rows, err := s.db.QueryContext(t.Context(), "SELECT buyer FROM orders")
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var buyer string
		require.NoError(t, rows.Scan(&buyer))
		buyers = append(buyers, buyer)
	}
	require.NoError(t, rows.Err())
	return buyers
}

func TestSaleSurvivesKills(t *testing.T) {
	dir := t.TempDir()
	var confirmed []string
	for round := range 5 {
		confirmed = append(confirmed, sellAndKill(t, dir, 20*round)...) // most of these users have tried before
	}
	var mu sync.Mutex
	orders, err := run(t.Context(), dir, 0, func(user string) {
		mu.Lock()
		defer mu.Unlock()
		confirmed = append(confirmed, user)
	})
	require.NoError(t, err)
	assert.Equal(t, stock, orders)

	s, err := openSale(t.Context(), dir, stock)
	require.NoError(t, err)
	defer s.close()
	buyers, err := s.cache.SMembers(buyersKey)
	require.NoError(t, err)
	assert.ElementsMatch(t, buyers, recorded(t, s))
	assert.Subset(t, buyers, confirmed, "a confirmed sale was lost")
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(confirmed))), len(confirmed), "somebody bought twice")
	assert.ErrorIs(t, s.buy("latecomer"), errSoldOut)
	assert.ErrorIs(t, s.buy(confirmed[0]), errAlreadyBought)
}

func TestOrderThatWasInsertedBeforeACrashIsNotRepeated(t *testing.T) {
	s, err := openSale(t.Context(), t.TempDir(), 2)
	require.NoError(t, err)
	defer s.close()
	require.NoError(t, s.buy("ann"))
	require.NoError(t, s.buy("bo"))
	_, err = s.db.ExecContext(t.Context(), "INSERT INTO orders VALUES ('ann')")
	require.NoError(t, err)

	closed, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, s.recordOrders(t.Context(), closed))
	assert.ElementsMatch(t, []string{"ann", "bo"}, recorded(t, s))
}
