// Catalogue is an HTTP service for the products of several tenants, kept in SQLite and read through Seawall. It has no
// authentication, and listens on the loopback interface unless told otherwise.
//
//	go run -C examples ./catalogue -db /tmp/catalogue.db
//	curl -X PUT localhost:8080/acme/products/1 -d '{"sku": "K-1", "category": "kitchen", "name": "Kettle"}'
//	curl localhost:8080/acme/products/1
//	curl localhost:8080/acme/skus/K-1
//	curl localhost:8080/acme/categories/kitchen/0
//
// Start reading at catalogue.go.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on")
	path := flag.String("db", "catalogue.db", "the SQLite `file`; it is created if need be")
	flag.Parse()
	log.Fatal(serve(*address, *path))
}

func serve(address, path string) error {
	db, err := openDatabase(context.Background(), path)
	if err != nil {
		return err
	}
	defer db.Close()
	cache, err := seawall.Open(seawall.Options{MaxMemory: 64 << 20})
	if err != nil {
		return err
	}
	defer cache.Close()
	c, err := newCatalogue(cache, db)
	if err != nil {
		return err
	}
	log.Println("listening on", address)
	return (&http.Server{Addr: address, Handler: c.routes(), ReadTimeout: 10 * time.Second}).ListenAndServe()
}

var errBadRequest = errors.New("bad request")

func (c *catalogue) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{tenant}/products/{number}", endpoint(func(r *http.Request, tenant string, id int64) (product, error) {
		return c.products.Get(r.Context(), productKey{tenant, id})
	}))
	mux.Handle("GET /{tenant}/skus/{sku}", endpoint(func(r *http.Request, tenant string, _ int64) (product, error) {
		return c.bySKU(r.Context(), skuKey{tenant, r.PathValue("sku")})
	}))
	mux.Handle("GET /{tenant}/categories/{name}/{number}", endpoint(func(r *http.Request, tenant string, page int64) ([]product, error) {
		return c.page(r.Context(), pageKey{tenant, r.PathValue("name"), page})
	}))
	mux.Handle("PUT /{tenant}/products/{number}", endpoint(func(r *http.Request, tenant string, id int64) (p product, err error) {
		if err := json.NewDecoder(r.Body).Decode(&p); err != nil || p.SKU == "" || p.Category == "" {
			return p, fmt.Errorf("%w: the body must be a JSON object with a sku and a category", errBadRequest)
		}
		p.ID = id
		return p, c.save(r.Context(), tenant, p)
	}))
	return http.MaxBytesHandler(mux, 1<<16)
}

// endpoint passes on the path's tenant and its number, if it has one, and sends the answer as JSON.
func endpoint[T any](answer func(r *http.Request, tenant string, number int64) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, err := strconv.ParseUint(cmp.Or(r.PathValue("number"), "0"), 10, 32)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		switch value, err := answer(r, r.PathValue("tenant"), int64(number)); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
		case errors.Is(err, errBadRequest):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, errSKUTaken):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, guard.ErrNotFound):
			http.NotFound(w, r)
		default:
			log.Println(err)
			http.Error(w, "try again later", http.StatusServiceUnavailable)
		}
	}
}
