// Quickstart sends four kinds of trouble at a SQLite database, once through a plain cache and once through Seawall,
// and counts what reaches the database.
//
//	go run -C examples ./quickstart
//
// With -watch it keeps the trouble coming at one Seawall cache instead, and serves that cache's status page.
//
// Start reading at caches.go, which holds the two caches. The traffic is in scenarios.go.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func main() {
	watching := flag.Bool("watch", false, "keep the floods running, and serve the status page")
	port := flag.Int("port", 8642, "the page's port on 127.0.0.1; if it is taken, a free one is used")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	err := withDatabase(ctx, func(db *database) error {
		if *watching {
			return watch(ctx, os.Stdout, db, *port)
		}
		return compare(ctx, os.Stdout, db)
	})
	if err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

// withDatabase runs f with a database that is removed afterwards.
func withDatabase(ctx context.Context, f func(*database) error) error {
	dir, err := os.MkdirTemp("", "seawall-quickstart")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := createDatabase(ctx, filepath.Join(dir, "users.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	return f(db)
}

// compare prints what each scenario does to the database through each cache.
func compare(ctx context.Context, out io.Writer, db *database) error {
	const row = "  %-12v %9v %11v %13v %7v\n"
	fmt.Fprintf(out, "SQLite with %d users; each query is delayed by %v, as if over a network.\n\n", numUsers, roundTrip)
	fmt.Fprintf(out, row, "", "requests", "db queries", "peak at once", "failed")
	for _, s := range scenarios {
		fmt.Fprintln(out, s.title)
		for _, c := range contenders {
			r, err := s.run(ctx, db, c.open)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return fmt.Errorf("%s, %s: %w", s.title, c.name, err)
			}
			fmt.Fprintf(out, row, c.name, r.requests, r.queries, r.peak, r.failed)
		}
	}
	return nil
}
