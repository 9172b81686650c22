// Quickstart sends four kinds of trouble at a SQLite database, once through a plain cache and once through Seawall,
// and counts what reaches the database.
//
//	go run -C examples ./quickstart
//
// Start reading at caches.go, which holds the two caches. The traffic is in scenarios.go.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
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

	const row = "  %-12v %9v %11v %13v %7v\n"
	fmt.Fprintf(out, "SQLite with %d users; each query is delayed by %v, as if over a network.\n\n", numUsers, roundTrip)
	fmt.Fprintf(out, row, "", "requests", "db queries", "peak at once", "failed")
	for _, s := range scenarios {
		fmt.Fprintln(out, s.title)
		for _, c := range contenders {
			r, err := s.run(ctx, db, c.open)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", s.title, c.name, err)
			}
			fmt.Fprintf(out, row, c.name, r.requests, r.queries, r.peak, r.failed)
		}
	}
	return nil
}
