package monitor

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// Handler returns c's status page, which is read-only and updates itself. It answers on whatever path it is given, so
// it can be mounted anywhere. With the query format=json, or to a request that accepts only JSON, it gives the same
// figures as JSON. Once c is closed it answers 503.
//
// The page shows keys and names, never values, to whoever can reach it: serve it where you would serve net/http/pprof.
//
// From the first call until c is closed, c is sampled every two seconds of its clock for the charts. Later calls return
// the same handler.
func Handler(c *seawall.Cache) http.Handler {
	s := keyspace.Handle(c.Commands).Store()
	h := store.Attached(s, func() *handler { return &handler{history: history{cache: c, store: s}, page: newPage()} })
	h.started.Do(h.start)
	return h
}

type handler struct {
	history
	started sync.Once
	big     bigSearch
	page    page
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", h.page.policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the status page is read-only", http.StatusMethodNotAllowed)
		return
	}
	format, accept := r.URL.Query().Get("format"), r.Header.Get("Accept")
	if format != "" && format != "html" && format != "json" {
		http.Error(w, "format must be html or json", http.StatusBadRequest)
		return
	}
	s, err := h.status()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}

	var body bytes.Buffer
	if format == "json" || format == "" && strings.Contains(accept, "application/json") && !strings.Contains(accept, "text/html") {
		header.Set("Content-Type", "application/json")
		err = json.NewEncoder(&body).Encode(s)
	} else {
		header.Set("Content-Type", "text/html; charset=utf-8")
		err = h.page.template.Execute(&body, s)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	header.Set("Content-Length", strconv.Itoa(body.Len()))
	if r.Method == http.MethodGet {
		_, _ = body.WriteTo(w) // it fails only if the visitor has left
	}
}
