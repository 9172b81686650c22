package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
)

type client struct {
	t       *testing.T
	db      *database
	handler http.Handler
}

func newClient(t *testing.T) client {
	t.Helper()
	db, err := openDatabase(t.Context(), filepath.Join(t.TempDir(), "catalogue.db"))
	require.NoError(t, err)
	cache, err := seawall.Open(seawall.Options{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, cache.Close())
		assert.NoError(t, db.Close())
	})
	c, err := newCatalogue(cache, db)
	require.NoError(t, err)
	return client{t, db, c.routes()}
}

func (c client) send(method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, httptest.NewRequestWithContext(c.t.Context(), method, path, strings.NewReader(body)))
	return w
}

func (c client) put(tenant string, p product) int {
	body, err := json.Marshal(p)
	require.NoError(c.t, err)
	return c.send(http.MethodPut, fmt.Sprintf("/%s/products/%d", tenant, p.ID), string(body)).Code
}

func (c client) status(path string) int { return c.send(http.MethodGet, path, "").Code }

func get[T any](c client, path string) (value T) {
	w := c.send(http.MethodGet, path, "")
	require.Equal(c.t, http.StatusOK, w.Code, path)
	require.NoError(c.t, json.Unmarshal(w.Body.Bytes(), &value))
	return value
}

var kettle, anvil = product{1, "K-1", "kitchen", "Kettle"}, product{1, "K-1", "kitchen", "Anvil"}

func TestTenantsShareNothing(t *testing.T) {
	c := newClient(t)
	c.put("home", kettle)
	c.put("acme", anvil)
	for tenant, want := range map[string]product{"/home": kettle, "/acme": anvil} {
		assert.Equal(t, want, get[product](c, tenant+"/products/1"))
		assert.Equal(t, want, get[product](c, tenant+"/skus/K-1"))
		assert.Equal(t, []product{want}, get[[]product](c, tenant+"/categories/kitchen/0"))
	}
	assert.Equal(t, http.StatusNotFound, c.status("/other/products/1"))
}

func TestEveryViewFollowsACommit(t *testing.T) {
	c := newClient(t)
	assert.Equal(t, http.StatusNotFound, c.status("/home/products/1"))
	c.put("home", kettle)
	assert.Equal(t, kettle, get[product](c, "/home/skus/K-1"))
	assert.Equal(t, http.StatusNotFound, c.status("/home/skus/G-1"))
	assert.Empty(t, get[[]product](c, "/home/categories/garden/0"))

	can := product{1, "G-1", "garden", "Watering can"}
	require.Equal(t, http.StatusOK, c.put("home", can))
	assert.Equal(t, can, get[product](c, "/home/products/1"))
	assert.Equal(t, can, get[product](c, "/home/skus/G-1"))
	assert.Equal(t, http.StatusNotFound, c.status("/home/skus/K-1"))
	assert.Equal(t, []product{can}, get[[]product](c, "/home/categories/garden/0"))
}

func TestPagesAreBatchedAndInvalidatedByTag(t *testing.T) {
	c := newClient(t)
	for id := range int64(pageSize + 1) {
		c.put("home", product{id, fmt.Sprint("K-", id), "kitchen", "Cup"})
	}
	c.put("acme", anvil)
	reads := func(path string, length int) int64 {
		before := c.db.reads.Load()
		assert.Len(t, get[[]product](c, path), length, path)
		return c.db.reads.Load() - before
	}
	assert.EqualValues(t, 2, reads("/home/categories/kitchen/0", pageSize), "the keys, and all their rows")
	assert.EqualValues(t, 2, reads("/home/categories/kitchen/1", 1))
	assert.EqualValues(t, 2, reads("/acme/categories/kitchen/0", 1))
	assert.Zero(t, reads("/home/categories/kitchen/0", pageSize))

	c.put("home", product{0, "K-0", "garden", "Pot"})
	assert.EqualValues(t, 1, reads("/home/categories/kitchen/0", pageSize), "the rows are still cached")
	assert.EqualValues(t, 1, reads("/home/categories/kitchen/1", 0))
	assert.Zero(t, reads("/acme/categories/kitchen/0", 1))
}

func TestRefusedRequestChangesNothing(t *testing.T) {
	c := newClient(t)
	cup := product{2, "K-2", "kitchen", "Cup"}
	c.put("home", kettle)
	c.put("home", cup)
	assert.Equal(t, http.StatusConflict, c.put("home", product{2, kettle.SKU, "garden", "Pot"}))
	assert.Equal(t, http.StatusBadRequest, c.put("home", product{ID: 2}))
	assert.Equal(t, http.StatusBadRequest, c.status("/home/categories/kitchen/-1"))
	assert.Equal(t, []product{kettle, cup}, get[[]product](c, "/home/categories/kitchen/0"))
}
