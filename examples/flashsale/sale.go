package main

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// The keys have no TTL, so the default policy never evicts them.
const (
	stockKey  = "sale:stock"  // a counter
	buyersKey = "sale:buyers" // a set of users
	ordersKey = "sale:orders" // a list of users whose order may not be in the database yet
)

var (
	errSoldOut       = errors.New("sold out")
	errAlreadyBought = errors.New("one per customer")
)

// A sale decides purchases in the cache, and records them in the database at the database's pace.
type sale struct {
	cache *seawall.Cache
	db    *sql.DB
}

// openSale starts a sale in dir, or resumes the one that is there.
func openSale(ctx context.Context, dir string, stock int) (*sale, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// What has returned survives a kill. Against a power loss too, set Persist.Sync.
	cache, err := seawall.Open(seawall.Options{Dir: filepath.Join(dir, "cache")})
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "orders.db")+"?_pragma=journal_mode(WAL)")
	if err != nil {
		return nil, errors.Join(err, cache.Close())
	}
	db.SetMaxOpenConns(1)
	s := &sale{cache, db}
	if _, err = db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS orders (buyer TEXT PRIMARY KEY)"); err == nil {
		_, err = cache.SetNX(stockKey, strconv.Itoa(stock), 0) // a restart does not restock
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *sale) close() error { return errors.Join(s.cache.Close(), s.db.Close()) }

// buy makes three changes or none: an error undoes them, and a crash cannot part them.
func (s *sale) buy(user string) error {
	return s.cache.Update([]string{stockKey, buyersKey, ordersKey}, func(tx *seawall.Tx) error {
		if added, err := tx.SAdd(buyersKey, user); err != nil {
			return err
		} else if added == 0 {
			return errAlreadyBought
		}
		if left, err := tx.Decr(stockKey); err != nil {
			return err
		} else if left < 0 {
			return errSoldOut
		}
		_, err := tx.RPush(ordersKey, user)
		return err
	})
}

// recordOrders moves orders to the database until open has ended and none is left. Only one goroutine may run it.
//
// An order leaves the queue after its row is committed, so a crash loses none. A crash between the two repeats the
// insert, which the primary key turns into nothing. Together that is exactly once.
func (s *sale) recordOrders(ctx, open context.Context) error {
	for {
		// Moving the head to the head waits for an order without taking it.
		user, err := s.cache.BLMove(open, ordersKey, ordersKey, types.Left, types.Left)
		if errors.Is(err, context.Canceled) {
			user, err = s.cache.LIndex(ordersKey, 0)
		}
		if errors.Is(err, seawall.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := s.db.ExecContext(ctx, "INSERT INTO orders VALUES (?) ON CONFLICT DO NOTHING", user); err != nil {
			return err
		}
		if _, err := s.cache.LPop(ordersKey); err != nil {
			return err
		}
	}
}
