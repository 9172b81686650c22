// Fleet runs three instances of a shop over one SQLite database. They share their loads, invalidations and locks through
// Redis, and the program counts what reaches the database.
//
//	go run -C examples ./fleet
//	go run -C examples ./fleet -redis redis://localhost:6379
//
// Without -redis an embedded Seawall server stands in for Redis, and is also taken down for a while. With it, the program
// writes only keys under a random prefix, and deletes them when it is done.
//
// Start reading at shop.go, which is one instance. The traffic is in scenarios.go.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/seawall/seawall/remote"
)

const instances = 3

func main() {
	url := flag.String("redis", "", "the `URL` of a Redis or Valkey to use instead of the embedded server")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; give a URL with -redis", flag.Arg(0))
	}
	logging.Disable() // go-redis would report the outage in the middle of the table
	if err := run(context.Background(), os.Stdout, *url, remote.Options{}); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, url string, options remote.Options) (err error) {
	var f fleet
	scenarios, where := whileUp, "the given Redis"
	if url == "" {
		if f.server, err = startEmbedded(); err != nil {
			return err
		}
		defer f.server.close()
		url, scenarios, where = f.server.url(), append(scenarios, outage...), "an embedded server"
	}
	address, err := redis.ParseURL(url)
	if err != nil {
		return fmt.Errorf("-redis: %w", err)
	}
	// A tier would start without Redis, but there would be nothing to show.
	admin := redis.NewClient(address)
	defer admin.Close()
	if err := admin.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("-redis: %w", err)
	}
	options.Prefix, options.Logger = "seawall-example:"+rand.Text()+":", slog.New(slog.DiscardHandler)
	defer func() { err = errors.Join(err, deleteKeys(ctx, admin, options.Prefix)) }()

	dir, err := os.MkdirTemp("", "seawall-fleet")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if f.db, err = createDatabase(ctx, filepath.Join(dir, "shop.db")); err != nil {
		return err
	}
	defer f.db.Close()
	for i := range f.shops {
		client := redis.NewClient(address)
		defer client.Close()
		if f.shops[i], err = openShop(f.db, client, options); err != nil {
			return err
		}
		defer f.shops[i].close()
	}

	fmt.Fprintf(out, "%d instances on %s; each query is delayed by %v, as if over a network.\n\n", instances, where, roundTrip)
	return f.play(ctx, out, scenarios)
}

func (f *fleet) play(ctx context.Context, out io.Writer, scenarios []scenario) error {
	const row = "%-18v %10v %8v  %v\n"
	fmt.Fprintf(out, row, "", "db queries", "took", "outcome")
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, s := range scenarios {
		before, start := f.db.queries.Load(), time.Now()
		outcome, err := s.run(f, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
		fmt.Fprintf(out, row, s.title, f.db.queries.Load()-before, time.Since(start).Round(time.Millisecond), outcome)
	}
	return nil
}

func deleteKeys(ctx context.Context, client *redis.Client, prefix string) error {
	keys := client.Scan(ctx, 0, prefix+"*", 1000).Iterator()
	for key := range keys.Vals(ctx) {
		if err := client.Unlink(ctx, key).Err(); err != nil {
			return err
		}
	}
	return keys.Err()
}
