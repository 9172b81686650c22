package monitor

import (
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestPageWorksUnderAnyPrefix(t *testing.T) {
	s := newSite(t)
	mux := http.NewServeMux()
	mux.Handle("/exact", s.handler)
	mux.Handle("/debug/tree/", s.handler)
	mux.Handle("/stripped", http.StripPrefix("/stripped", s.handler))
	mux.Handle("/stripped/", http.StripPrefix("/stripped/", s.handler))
	s.handler = mux
	for _, path := range []string{"/exact", "/debug/tree/", "/stripped", "/stripped/"} {
		assert.Contains(t, s.get(path), `<a href="?format=json">`, path)
		assert.True(t, json.Valid([]byte(s.get(path+"?format=json"))), path)
	}
}

func TestFormatFollowsTheQueryAndThenAccept(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct{ target, accept, want string }{
		{"/", "*/*", "text/html; charset=utf-8"},
		{"/", "application/json", "application/json"},
		{"/", "text/html, application/json", "text/html; charset=utf-8"},
		{"/?format=html", "application/json", "text/html; charset=utf-8"},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, c.target, nil)
		r.Header.Set("Accept", c.accept)
		s.handler.ServeHTTP(w, r)
		assert.Equal(t, c.want, w.Header().Get("Content-Type"), c)
	}
	assert.Equal(t, http.StatusBadRequest, s.request(http.MethodGet, "/?format=xml").Code)
}

func TestPageIsReadOnly(t *testing.T) {
	s := newSite(t)
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		w := s.request(method, "/")
		assert.Equal(t, http.StatusMethodNotAllowed, w.Code)
		assert.Equal(t, "GET, HEAD", w.Header().Get("Allow"))
	}
	head := s.request(http.MethodHead, "/")
	assert.Zero(t, head.Body.Len())
	assert.Equal(t, strconv.Itoa(len(s.get("/"))), head.Header().Get("Content-Length"))

	require.NoError(t, s.Set("key", secret, 0))
	before := cachetest.Must(s.Stats())
	s.pass(shortestRest)
	s.get("/")
	assert.Equal(t, before, cachetest.Must(s.Stats()))
}

func TestPageNeedsNothingFromOutside(t *testing.T) {
	w := newSite(t).request(http.MethodGet, "/")
	assert.NotRegexp(t, `https?:|src=|url\(|@import`, w.Body.String())
	assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, w.Header().Get("Content-Security-Policy"), "unsafe")
}

func TestEmptyCacheSaysWhatIsMissing(t *testing.T) {
	s := newSite(t)
	page := s.get("/")
	for _, text := range []string{"All calm", "Waiting for the first sample", "has no loaders", "No key is used", "keyspace is empty"} {
		assert.Contains(t, page, text)
	}
	assert.NotRegexp(t, `NaN|Inf|ZgotmplZ`, page)
	assert.NotContains(t, s.get("/?format=json"), `s":null`, "an empty list is []")

	s.pass(sampleEvery)
	assert.Contains(t, s.get("/"), "No requests")
}

func TestPageShowsPersistence(t *testing.T) {
	s := &site{t: t, Cache: cachetest.Open(t, seawall.Options{Dir: t.TempDir()})}
	s.handler = Handler(s.Cache)
	assert.Contains(t, s.get("/"), "log <b>on</b>")
}

func TestPageShowsFailingServices(t *testing.T) {
	h := newSite(t).handler.(*handler)
	s := cachetest.Must(h.status())
	s.Persist = &seawall.PersistStats{Failure: "the disk is full"}
	s.Tiers = []guard.TierReport{{Name: "shared"}}
	s.Backends = []guard.BackendReport{{Name: "db", BackendStats: guard.BackendStats{Open: true, Degraded: true}}}
	s.Notices = s.notices()
	var page strings.Builder
	require.NoError(t, h.page.template.Execute(&page, s))
	for _, text := range []string{"the disk is full", "Breaker open", "Degraded", "Out of touch", ">breaker open<", ">out of touch<", ">failing<"} {
		assert.Contains(t, page.String(), text)
	}
}

func TestValuesNeverShow(t *testing.T) {
	s := newSite(t)
	require.NoError(t, s.Set("string", secret, 0))
	cachetest.Must(s.HSet("hash", secret, secret))
	cachetest.Must(s.LPush("list", secret))
	cachetest.Must(s.SAdd("set", secret))
	cachetest.Must(s.ZIncrBy("zset", 1, secret))
	s.ask(s.loader("user"), "loaded", 5000)
	s.pass(sampleEvery)
	for _, body := range []string{s.get("/"), s.get("/?format=json")} {
		assert.Contains(t, body, "loaded")
		assert.NotContains(t, body, secret)
	}
}

func TestKeysAndNamesStayText(t *testing.T) {
	s := newSite(t)
	s.fillHostile()
	page, f := s.get("/"), s.figures()
	assert.Len(t, f.HotKeys, len(hostileKeys))
	assert.Len(t, f.BigKeys, len(hostileKeys))
	for _, key := range hostileKeys {
		assert.Contains(t, page, "<bdi>"+html.EscapeString(plain(key))+"</bdi>")
	}
	assert.Equal(t, 1, strings.Count(page, "<script"))
	assert.NotContains(t, page, "<img")
	for _, body := range []string{page, s.get("/?format=json")} {
		assert.True(t, utf8.ValidString(body))
		assert.False(t, strings.ContainsAny(body, "\x00\x1b\u202e\u200f\ufffd"))
		assert.Less(t, len(body), 64<<10)
	}
}

func TestBigKeysAreNotSoughtOnEveryVisit(t *testing.T) {
	s := newSite(t)
	assert.Empty(t, s.figures().BigKeys)
	require.NoError(t, s.Set("new", secret, 0))
	s.pass(shortestRest - sampleEvery)
	assert.Empty(t, s.figures().BigKeys)
	s.pass(sampleEvery)
	assert.Len(t, s.figures().BigKeys, 1)
}

func TestNoticesComeAndGo(t *testing.T) {
	s := newSite(t)
	users := s.loader("user")
	s.ask(users, "known", 10)
	s.pass(sampleEvery)
	assert.Empty(t, s.noticeTitles())

	s.ask(users, "absent", 20_000)
	s.pass(sampleEvery)
	assert.Equal(t, []string{"Flood", "Hot key"}, s.noticeTitles())
	s.pass(2 * loaderSpan)
	assert.Empty(t, s.noticeTitles())

	require.NoError(t, s.Set("big", strings.Repeat("x", bigBytes), 0))
	s.pass(shortestRest)
	s.down.Store(true)
	s.ask(users, "known", 1)
	s.ask(users, "unknown", 1)
	s.pass(sampleEvery)
	assert.Equal(t, []string{"Errors", "Source in trouble", "Big key"}, s.noticeTitles())
}

func TestClosedCacheAnswersUnavailable(t *testing.T) {
	s := newSite(t)
	s.get("/")
	require.NoError(t, s.Close())
	assert.Equal(t, http.StatusServiceUnavailable, s.request(http.MethodGet, "/").Code)

	s.Cache = cachetest.Must(seawall.Open(seawall.Options{}))
	require.NoError(t, s.Close())
	s.handler = Handler(s.Cache)
	assert.Equal(t, http.StatusServiceUnavailable, s.request(http.MethodGet, "/").Code)
}
