package main

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

const (
	numProducts = 10
	numBooks    = 4
	firstPrice  = 100

	// roundTrip stands in for the network and the work of a busy server: SQLite itself answers in microseconds.
	roundTrip = 10 * time.Millisecond
)

var errFenced = errors.New("the lock has had a later owner")

type product struct {
	Category string
	Price    int64
}

// database has products with ids from 1 to numProducts, of which the first numBooks are books, and the number of the last
// invoice. It counts the reads sent to it.
type database struct {
	*sql.DB
	queries atomic.Int64
}

func createDatabase(ctx context.Context, path string) (*database, error) {
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(ctx, `
		CREATE TABLE invoices (last INTEGER NOT NULL, fence INTEGER NOT NULL);
		INSERT INTO invoices VALUES (0, 0);
		CREATE TABLE products (id INTEGER PRIMARY KEY, category TEXT NOT NULL, price INTEGER NOT NULL);
		WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < ?)
		INSERT INTO products SELECT id, iif(id <= ?, 'books', 'tools'), ? FROM ids`, numProducts, numBooks, firstPrice)
	if err != nil {
		db.Close()
		return nil, err
	}
	return &database{DB: db}, nil
}

func (db *database) query(ctx context.Context, query string, args ...any) *sql.Row {
	db.queries.Add(1)
	time.Sleep(roundTrip)
	return db.QueryRowContext(ctx, query, args...)
}

func (db *database) product(ctx context.Context, id int64) (p product, err error) {
	err = db.query(ctx, "SELECT category, price FROM products WHERE id = ?", id).Scan(&p.Category, &p.Price)
	return p, err
}

func (db *database) setPrice(ctx context.Context, id, price int64) error {
	_, err := db.ExecContext(ctx, "UPDATE products SET price = ? WHERE id = ?", price, id)
	return err
}

func (db *database) setCategoryPrice(ctx context.Context, category string, price int64) error {
	_, err := db.ExecContext(ctx, "UPDATE products SET price = ? WHERE category = ?", price, category)
	return err
}

// lastInvoice also records the fence, so that an earlier owner of the lock who was paused past its lease cannot write.
func (db *database) lastInvoice(ctx context.Context, fence int64) (last int64, err error) {
	err = db.query(ctx, "UPDATE invoices SET fence = max(fence, ?) RETURNING last", fence).Scan(&last)
	return last, err
}

func (db *database) setLastInvoice(ctx context.Context, last, fence int64) error {
	err := db.QueryRowContext(ctx, "UPDATE invoices SET last = ? WHERE fence = ? RETURNING last", last, fence).Scan(&last)
	if errors.Is(err, sql.ErrNoRows) {
		return errFenced
	}
	return err
}
