package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/guard"
)

type fleet struct {
	db     *database
	shops  [instances]*shop
	server *embedded // nil with a real Redis
}

// A scenario is a row of the table. Each begins where the one before has ended.
type scenario struct {
	title string
	run   func(*fleet, context.Context) (outcome string, err error)
}

var (
	whileUp = []scenario{
		{"Stampede", (*fleet).stampede},
		{"Write", (*fleet).write},
		{"Tag invalidation", (*fleet).invalidateTag},
		{"Lock", (*fleet).lock},
	}
	outage = []scenario{
		{"Redis down: reads", (*fleet).readWhileDown},
		{"Redis down: write", (*fleet).writeWhileDown},
		{"Redis back", (*fleet).recovery},
	}
)

const (
	readers = 900
	// The products that are read before the outage are the books and this one.
	hammer      = numBooks + 1
	outagePrice = 150
)

// crowd runs n calls at once, spread over the shops, and returns the first error.
func (f *fleet) crowd(n int, call func(s *shop, i int) error) error {
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return call(f.shops[i%instances], i) })
	}
	return group.Wait()
}

// flood sends the readers at the first n products.
func (f *fleet) flood(ctx context.Context, n int) string {
	var answered atomic.Int64
	err := f.crowd(readers, func(s *shop, i int) error {
		_, err := s.products.Get(ctx, int64(i/instances%n+1))
		if err == nil {
			answered.Add(1)
		}
		return err
	})
	outcome := fmt.Sprintf("%d of %d reads of %d products answered", answered.Load(), readers, n)
	if err != nil {
		outcome += ": " + err.Error()
	}
	return outcome
}

// showing counts the shops that give a product this price.
func (f *fleet) showing(ctx context.Context, id, price int64) (shops int, _ error) {
	for _, s := range f.shops {
		p, err := s.products.Get(ctx, id)
		if err != nil {
			return 0, err
		}
		if p.Price == price {
			shops++
		}
	}
	return shops, nil
}

// await reads until every shop gives the products this price: the others hear of a change a moment after the writer.
func (f *fleet) await(ctx context.Context, price int64, ids ...int64) error {
	for _, id := range ids {
		for {
			shops, err := f.showing(ctx, id, price)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if shops == instances {
				break
			}
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

func (f *fleet) stampede(ctx context.Context) (string, error) { return f.flood(ctx, hammer), nil }

func (f *fleet) write(ctx context.Context) (string, error) {
	const price = 120
	if err := f.shops[0].setPrice(ctx, hammer, price); err != nil {
		return "", err
	}
	return "every instance has the new price", f.await(ctx, price, hammer)
}

func (f *fleet) invalidateTag(ctx context.Context) (string, error) {
	const price = 80
	if err := f.shops[1].setCategoryPrice(ctx, "books", price); err != nil {
		return "", err
	}
	books := make([]int64, numBooks)
	for i := range books {
		books[i] = int64(i + 1)
	}
	return fmt.Sprintf("every instance has the new price of %d books", len(books)), f.await(ctx, price, books...)
}

func (f *fleet) lock(ctx context.Context) (string, error) {
	numbers := make([]int64, 4*instances)
	err := f.crowd(len(numbers), func(s *shop, i int) (err error) {
		numbers[i], err = s.nextInvoice(ctx)
		return err
	})
	distinct := slices.Compact(slices.Sorted(slices.Values(numbers)))
	return fmt.Sprintf("%d invoices at once got %d different numbers", len(numbers), len(distinct)), err
}

// readWhileDown asks for the cached products and for as many new ones, which each shop now has to load for itself.
func (f *fleet) readWhileDown(ctx context.Context) (string, error) {
	if err := f.server.down(); err != nil {
		return "", err
	}
	return f.flood(ctx, numProducts), nil
}

func (f *fleet) writeWhileDown(ctx context.Context) (string, error) {
	if err := f.shops[0].setPrice(ctx, hammer, outagePrice); !errors.Is(err, guard.ErrNotPropagated) {
		return "", errors.Join(errors.New("the write did not report ErrNotPropagated"), err)
	}
	shops, err := f.showing(ctx, hammer, outagePrice)
	return fmt.Sprintf("ErrNotPropagated; the new price is on %d of %d instances", shops, instances), err
}

func (f *fleet) recovery(ctx context.Context) (string, error) {
	if err := f.server.up(); err != nil {
		return "", err
	}
	return "every instance has that price, with no second write", f.await(ctx, outagePrice, hammer)
}
