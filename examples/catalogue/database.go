package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"sync/atomic"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

const pageSize = 20

var errSKUTaken = errors.New("another product has this SKU")

// Every key names its tenant, because a load serves all callers and knows nothing of their requests.
type (
	productKey struct {
		Tenant string `json:"tenant"`
		ID     int64  `json:"id"`
	}
	skuKey  struct{ Tenant, SKU string }
	pageKey struct {
		Tenant, Category string
		Page             int64
	}
)

type product struct {
	ID       int64  `json:"id"`
	SKU      string `json:"sku"`
	Category string `json:"category"`
	Name     string `json:"name"`
}

// database is the table of products. It counts the reads sent to it.
type database struct {
	*sql.DB
	reads atomic.Int64
}

func openDatabase(ctx context.Context, path string) (*database, error) {
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=busy_timeout(5000)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS products (
			tenant TEXT, id INTEGER, sku TEXT NOT NULL, category TEXT NOT NULL, name TEXT NOT NULL,
			PRIMARY KEY (tenant, id), UNIQUE (tenant, sku));
		CREATE INDEX IF NOT EXISTS listing ON products (tenant, category, id)`)
	if err != nil {
		db.Close()
		return nil, err
	}
	return &database{DB: db}, nil
}

// products leaves out the keys that have no row.
func (db *database) products(ctx context.Context, keys []productKey) (map[productKey]product, error) {
	list, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	found := make(map[productKey]product, len(keys))
	err = db.each(ctx, func(rows *sql.Rows) error {
		var tenant string
		var p product
		err := rows.Scan(&tenant, &p.ID, &p.SKU, &p.Category, &p.Name)
		found[productKey{tenant, p.ID}] = p
		return err
	}, `SELECT tenant, id, sku, category, name FROM products
		WHERE (tenant, id) IN (SELECT value ->> 'tenant', value ->> 'id' FROM json_each(?))`, string(list))
	return found, err
}

func (db *database) keyOfSKU(ctx context.Context, key skuKey) (productKey, error) {
	db.reads.Add(1)
	found := productKey{Tenant: key.Tenant}
	err := db.QueryRowContext(ctx, "SELECT id FROM products WHERE tenant = ? AND sku = ?", key.Tenant, key.SKU).Scan(&found.ID)
	return found, err
}

func (db *database) keysOnPage(ctx context.Context, page pageKey) (keys []productKey, err error) {
	err = db.each(ctx, func(rows *sql.Rows) error {
		keys = append(keys, productKey{Tenant: page.Tenant})
		return rows.Scan(&keys[len(keys)-1].ID)
	}, "SELECT id FROM products WHERE tenant = ? AND category = ? ORDER BY id LIMIT ? OFFSET ?",
		page.Tenant, page.Category, pageSize, page.Page*pageSize)
	return keys, err
}

func (db *database) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	db.reads.Add(1)
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// save inserts or replaces a product in one transaction. It returns the SKU and category that the row had, if any.
func (db *database) save(ctx context.Context, tenant string, p product) (old product, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return old, err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit it has nothing to do
	err = tx.QueryRowContext(ctx, "DELETE FROM products WHERE tenant = ? AND id = ? RETURNING sku, category", tenant, p.ID).
		Scan(&old.SKU, &old.Category)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return old, err
	}
	inserted, err := tx.ExecContext(ctx, "INSERT INTO products VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		tenant, p.ID, p.SKU, p.Category, p.Name)
	if err != nil {
		return old, err
	}
	if n, err := inserted.RowsAffected(); n == 0 {
		return old, cmp.Or(err, errSKUTaken)
	}
	return old, tx.Commit()
}
