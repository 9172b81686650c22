package main

import (
	"context"
	"errors"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/remote"
)

// A shop is one instance of the service. Shops have only the database and Redis in common, as separate processes would.
type shop struct {
	db       *database
	cache    *seawall.Cache
	tier     *remote.Tier
	products *guard.Loader[int64, product]
}

func openShop(db *database, client redis.UniversalClient, options remote.Options) (_ *shop, err error) {
	s := &shop{db: db}
	if s.cache, err = seawall.Open(seawall.Options{MaxMemory: 64 << 20}); err != nil {
		return nil, err
	}
	if s.tier, err = remote.New(client, options); err != nil {
		return nil, errors.Join(err, s.cache.Close())
	}
	s.products, err = guard.New(s.cache, guard.Config[int64, product]{
		Name: "product", Load: db.product, TTL: 5 * time.Minute,
		Tags:   func(_ int64, p product) []string { return []string{p.Category} },
		Shared: s.tier, // all that a loader needs to be one of a fleet
	})
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// close logs an invalidation that it could not finish, since other shops may then keep an old price until its TTL ends.
func (s *shop) close() {
	if err := errors.Join(s.cache.Close(), s.tier.Close()); err != nil {
		log.Print(err)
	}
}

// setPrice returns guard.ErrNotPropagated if the price is changed but the other shops may not know yet. That is no reason
// to write again: the tier tells them when it can.
func (s *shop) setPrice(ctx context.Context, id, price int64) error {
	return s.products.Write(ctx, id, func(ctx context.Context) error { return s.db.setPrice(ctx, id, price) })
}

// setCategoryPrice changes rows whose ids it does not know, so it invalidates them by their tag.
func (s *shop) setCategoryPrice(ctx context.Context, category string, price int64) error {
	return errors.Join(s.db.setCategoryPrice(ctx, category, price), guard.InvalidateTags(ctx, s.cache, category))
}

// nextInvoice reads a number and writes the next, which is right only if no other shop does so in between.
func (s *shop) nextInvoice(ctx context.Context) (_ int64, err error) {
	lease, err := s.tier.Lock(ctx, "invoices", time.Minute)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lease.Unlock(ctx)) }()
	last, err := s.db.lastInvoice(ctx, lease.Fence())
	if err != nil {
		return 0, err
	}
	return last + 1, s.db.setLastInvoice(ctx, last+1, lease.Fence())
}
