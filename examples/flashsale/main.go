// Flashsale sells 200 items to 1,000 users who each try twice. Nothing is oversold, nobody gets two, and every sale
// becomes one row in SQLite, also if the process is killed: interrupt it at any moment and run it again.
//
//	go run -C examples ./flashsale /tmp/sale
//
// Start reading at sale.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

const stock, users = 200, 1000

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: flashsale DIRECTORY")
	}
	orders, err := run(context.Background(), os.Args[1], 25*time.Millisecond, func(user string) { fmt.Println("sold to", user) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Sold out: %d orders for %d items.\n", orders, stock)
}

// run lets a few users arrive after each pause, and returns the number of orders in the database at the end.
func run(ctx context.Context, dir string, pause time.Duration, confirm func(user string)) (orders int, err error) {
	s, err := openSale(ctx, dir, stock)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.close()) }()

	open, closeDoors := context.WithCancel(ctx)
	var recorder errgroup.Group
	recorder.Go(func() error { return s.recordOrders(ctx, open) })
	err = crowd(s, pause, confirm)
	closeDoors()
	if err = errors.Join(err, recorder.Wait()); err != nil {
		return 0, err
	}
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM orders").Scan(&orders)
	return orders, err
}

func crowd(s *sale, pause time.Duration, confirm func(user string)) error {
	var clicks errgroup.Group
	for click := range 2 * users {
		clicks.Go(func() error {
			time.Sleep(time.Duration(click/2%stock) * pause)
			user := fmt.Sprint("user-", click/2)
			switch err := s.buy(user); {
			case err == nil:
				confirm(user)
			case !errors.Is(err, errSoldOut) && !errors.Is(err, errAlreadyBought):
				return err
			}
			return nil
		})
	}
	return clicks.Wait()
}
