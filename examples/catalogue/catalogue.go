package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// A catalogue caches each product once. The index of SKUs and the pages hold only keys, so they cannot disagree with it
// about what a product looks like.
type catalogue struct {
	db       *database
	cache    *seawall.Cache
	products *guard.Loader[productKey, product]
	skus     *guard.Loader[skuKey, productKey]
	pages    *guard.Loader[pageKey, []productKey]
}

func newCatalogue(cache *seawall.Cache, db *database) (*catalogue, error) {
	const ttl, backup = 5 * time.Minute, time.Hour
	// One database, so one limit and one breaker for all three loaders.
	backend, err := guard.NewBackend(cache, guard.BackendConfig{Name: "sqlite", Concurrency: 8})
	if err != nil {
		return nil, err
	}
	products, errProducts := guard.New(cache, guard.Config[productKey, product]{
		Name: "product", LoadMany: db.products, TTL: ttl, Backup: backup, Backend: backend,
	})
	skus, errSKUs := guard.New(cache, guard.Config[skuKey, productKey]{
		Name: "sku", Load: db.keyOfSKU, TTL: ttl, Backup: backup, Backend: backend,
	})
	pages, errPages := guard.New(cache, guard.Config[pageKey, []productKey]{
		Name: "page", Load: db.keysOnPage, TTL: ttl, Backup: backup, Backend: backend,
		Tags: func(page pageKey, _ []productKey) []string { return []string{categoryTag(page.Tenant, page.Category)} },
	})
	return &catalogue{db, cache, products, skus, pages}, errors.Join(errProducts, errSKUs, errPages)
}

// categoryTag is on every page of a category: a product that comes or goes shifts all the pages after its own.
func categoryTag(tenant, category string) string { return fmt.Sprintf("%q/%q", tenant, category) }

func (c *catalogue) bySKU(ctx context.Context, sku skuKey) (product, error) {
	key, err := c.skus.Get(ctx, sku)
	if err != nil {
		return product{}, err
	}
	p, err := c.products.Get(ctx, key)
	if err == nil && p.SKU != sku.SKU { // it was changed between the two reads
		return product{}, guard.ErrNotFound
	}
	return p, err
}

// page loads all of its products that are not cached with one query.
func (c *catalogue) page(ctx context.Context, page pageKey) ([]product, error) {
	keys, err := c.pages.Get(ctx, page)
	if err != nil {
		return nil, err
	}
	found, err := c.products.GetMany(ctx, keys)
	list := make([]product, 0, len(keys))
	for _, key := range keys {
		if p, ok := found[key]; ok && p.Category == page.Category {
			list = append(list, p)
		}
	}
	return list, err
}

// save invalidates after the commit: before it, a reader could load the old row again and cache it. It does so after an
// error too, since a commit that reports one may have happened.
func (c *catalogue) save(ctx context.Context, tenant string, p product) error {
	old, err := c.db.save(ctx, tenant, p)
	return errors.Join(err,
		c.products.Invalidate(ctx, productKey{tenant, p.ID}),
		c.skus.Invalidate(ctx, skuKey{tenant, old.SKU}, skuKey{tenant, p.SKU}), // the new one may be cached as not found
		guard.InvalidateTags(ctx, c.cache, categoryTag(tenant, old.Category), categoryTag(tenant, p.Category)),
	)
}
