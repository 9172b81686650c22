package monitor

import (
	"bytes"
	"context"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/racetest"
)

// visit serves h on loopback and opens it in a narrow window of headless Chromium. It returns the document as it is
// after five seconds of the browser's virtual time, and the browser's log.
func visit(t *testing.T, h http.HandlerFunc) (document, log string) {
	t.Helper()
	if racetest.Thinning > 1 {
		t.Skip("the race detector cannot see into a browser")
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not on PATH")
	}
	require.NoError(t, err)

	mux := http.NewServeMux()
	mux.Handle("/debug/cache", http.StripPrefix("/debug/cache", h))
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page asked for %s", r.URL) })
	server := httptest.NewServer(mux)
	defer server.Close()

	// Not t.TempDir, which fails the test if one of the browser's processes is still writing as it is removed.
	profile, err := os.MkdirTemp("", "seawall-chromium") //nolint:usetesting // see above
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--user-data-dir=" + profile,
		"--enable-logging=stderr", "--window-size=500,900", "--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // as root it does not start otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	browser := exec.CommandContext(ctx, chromium, append(args, server.URL+"/debug/cache")...)
	browser.Stderr, browser.WaitDelay = &stderr, 30*time.Second
	out, err := browser.Output()
	require.NoError(t, err, stderr.String())
	return string(out), stderr.String()
}

func TestBrowserUpdatesThePageWithinItsPolicyAndNoticesAClose(t *testing.T) {
	s := newSite(t)
	var visits atomic.Int64
	document, log := visit(t, func(w http.ResponseWriter, r *http.Request) {
		switch visits.Add(1) {
		case 2:
			assert.NoError(t, s.Set("written-later", secret, 0))
			s.ask(s.loader("user"), "absent", 1000)
			s.pass(shortestRest)
		case 3:
			assert.NoError(t, s.Close())
		}
		s.handler.ServeHTTP(w, r)
	})
	assert.Contains(t, document, "<bdi>written-later</bdi>")
	assert.Contains(t, document, "<b>Flood</b>")
	assert.Regexp(t, `<path class="line" d="M\d`, document)
	assert.Contains(t, document, ">Disconnected</button>")
	assert.NotContains(t, log, "Content Security Policy")
}

// The policy is left out here, so that only the escaping stands in the keys' way, and so that the test's script can run.
func TestBrowserRunsNoKeyAndKeepsLongOnesInsideTheWindow(t *testing.T) {
	const measure = `<script>setTimeout(() => {
		const root = document.documentElement;
		const boxes = [root, ...document.querySelectorAll(".card")];
		root.dataset.overflows = boxes.filter((box) => box.scrollWidth > box.clientWidth).length;
	}, 3000)</script>`
	s := newSite(t)
	s.fillHostile()
	page := s.get("/")
	document, _ := visit(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page+measure) })

	assert.Contains(t, document, `<html lang="en" data-overflows="0">`, "a key's script would have added data-ran")
	assert.Contains(t, document, ">Live</button>")
	for _, key := range hostileKeys {
		assert.Contains(t, html.UnescapeString(document), "<bdi>"+plain(key)+"</bdi>")
	}
}
