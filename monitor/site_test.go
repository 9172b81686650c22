package monitor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

const secret = "secret-value"

// hostileKeys try each way out of the place where a key is shown. Their scripts mark the document's root.
var hostileKeys = []string{
	`<script>document.documentElement.dataset.ran=1</script>`,
	`</bdi></td></table><img src=x onerror="document.documentElement.dataset.ran=1">`,
	`"><svg onload="document.documentElement.dataset.ran=1">`,
	"\x00\x1b[2J\r\n\xff\xfe\u202egnp.exe\u200f",
	strings.Repeat("W", 100_000),
}

// A site is a cache under a manual clock, with its page.
type site struct {
	*seawall.Cache
	t       *testing.T
	clock   *expire.Manual
	handler http.Handler
	down    atomic.Bool // the loaders' source fails
}

func newSite(t *testing.T) *site {
	s := &site{t: t, clock: cachetest.Clock()}
	s.Cache = cachetest.Open(t, seawall.Options{Clock: s.clock})
	s.handler = Handler(s.Cache)
	return s
}

// loader returns a loader whose source lacks the keys that begin with "absent".
func (s *site) loader(name string) *guard.Loader[string, string] {
	return cachetest.Must(guard.New(s.Cache, guard.Config[string, string]{
		Name: name, TTL: time.Minute, Backup: time.Hour, Refresh: guard.Off,
		Valid: func(key string) bool { return key != "" },
		Load: func(_ context.Context, key string) (string, error) {
			switch {
			case s.down.Load():
				return "", errors.New("down")
			case strings.HasPrefix(key, "absent"):
				return "", guard.ErrNotFound
			}
			return secret, nil
		},
	}))
}

// ask makes n requests whose answers do not matter.
func (s *site) ask(l *guard.Loader[string, string], key string, n int) {
	for range n {
		_, _ = l.Get(s.t.Context(), key)
	}
}

// fillHostile makes each hostile key a hot key, a big key, and the name of a loader.
func (s *site) fillHostile() {
	for _, key := range hostileKeys {
		require.NoError(s.t, s.Set(key, secret, 0))
		s.ask(s.loader(key[:min(len(key), 200)]), key[:min(len(key), 200)], 5000)
	}
	s.pass(sampleEvery)
}

// pass moves the clock a sample at a time.
func (s *site) pass(d time.Duration) {
	for range d / sampleEvery {
		s.clock.Advance(sampleEvery)
	}
}

func (s *site) request(method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func (s *site) get(target string) string {
	w := s.request(http.MethodGet, target)
	require.Equal(s.t, http.StatusOK, w.Code, w.Body.String())
	return w.Body.String()
}

// figures is the JSON as a client would read it.
type figures struct {
	Notices []notice
	Recent  point
	History []point
	HotKeys []hotKey
	BigKeys []seawall.BigKey
	Loaders []struct {
		Name       string
		LastMinute map[string]int64
	}
}

func (s *site) figures() (f figures) {
	require.NoError(s.t, json.Unmarshal([]byte(s.get("/?format=json")), &f))
	return f
}

func (s *site) noticeTitles() (titles []string) {
	for _, n := range s.figures().Notices {
		titles = append(titles, n.Title)
	}
	return titles
}
