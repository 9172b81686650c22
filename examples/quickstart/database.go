package main

import (
	"context"
	"database/sql"
	"iter"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

const (
	numUsers    = 1000
	connections = 4

	// roundTrip stands in for the network and the work of a busy server: SQLite itself answers in microseconds.
	roundTrip = 20 * time.Millisecond
)

type user struct {
	ID   int64
	Name string
}

// database is a table of users with ids from 1 to numUsers. It counts the lookups sent to it.
type database struct {
	*sql.DB

	mu                     sync.Mutex
	queries, running, peak int
}

func createDatabase(ctx context.Context, path string) (*database, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	_, err = db.ExecContext(ctx, `
		CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
		WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < ?)
		INSERT INTO users SELECT id, 'user ' || id FROM ids`, numUsers)
	if err != nil {
		db.Close()
		return nil, err
	}
	return &database{DB: db}, nil
}

// UserByID returns sql.ErrNoRows for an id that does not exist.
func (db *database) UserByID(ctx context.Context, id int64) (user, error) {
	db.begin()
	defer db.end()
	time.Sleep(roundTrip)

	var u user
	err := db.QueryRowContext(ctx, "SELECT id, name FROM users WHERE id = ?", id).Scan(&u.ID, &u.Name)
	return u, err
}

// AllUserIDs lists the ids that exist.
func (db *database) AllUserIDs(ctx context.Context) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		rows, err := db.QueryContext(ctx, "SELECT id FROM users")
		if err != nil {
			yield(0, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var id int64
			if err := rows.Scan(&id); !yield(id, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(0, err)
		}
	}
}

// whileDown runs f with the table moved away, so that every query fails.
func (db *database) whileDown(ctx context.Context, f func()) error {
	if _, err := db.ExecContext(ctx, "ALTER TABLE users RENAME TO away"); err != nil {
		return err
	}
	f()
	_, err := db.ExecContext(ctx, "ALTER TABLE away RENAME TO users")
	return err
}

func (db *database) begin() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.queries++
	db.running++
	db.peak = max(db.peak, db.running)
}

func (db *database) end() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.running--
}

// takeCounts returns how many lookups began since the last call, and the most that were under way at once.
func (db *database) takeCounts() (queries, peak int) {
	db.mu.Lock()
	defer db.mu.Unlock()
	queries, peak = db.queries, db.peak
	db.queries, db.peak = 0, 0
	return queries, peak
}
