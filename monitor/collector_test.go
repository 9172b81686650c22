package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/fleet"
	"github.com/seawall/seawall/monitor"
)

// A scrapeTier is a shared tier that has figures and no entries.
type scrapeTier struct{ fleet.Handle }

type emptyFleet struct{ fleet.Tier }

func (emptyFleet) Join(uint64, fleet.Member) (func(), error) { return func() {}, nil }

func (scrapeTier) Stats() guard.TierStats {
	return guard.TierStats{InTouch: true, RoundTrips: 2, Failures: 3, Sent: 4, Received: 5, Pending: 6, Gaps: 7}
}

func scrapeLoader(t *testing.T, c *seawall.Cache, config guard.Config[string, int]) *guard.Loader[string, int] {
	t.Helper()
	config.TTL, config.Load = time.Hour, func(_ context.Context, key string) (int, error) {
		if key == "secret-broken" {
			return 0, errors.New("down")
		}
		return len(key), nil
	}
	l, err := guard.New(c, config)
	require.NoError(t, err)
	return l
}

func scrapeRegistry(c *seawall.Cache) *prometheus.Registry {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(monitor.Collector(c))
	return registry
}

// scrapeEverything returns the registry of a cache that has every metric. All of its keys begin with "secret".
func scrapeEverything(t *testing.T) *prometheus.Registry {
	t.Helper()
	c := cachetest.Open(t, seawall.Options{Dir: t.TempDir(), MaxKeys: 500, Clock: cachetest.Clock()})
	require.NoError(t, c.Set("secret", "v", 0))
	cachetest.Must(c.RPush("secret-list", "v"))
	m := cachetest.Must(seawall.NewMap(c, seawall.MapConfig[string, int]{Name: "carts"}))
	_, _ = m.Get("secret")
	backend := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Name: "db", Concurrency: 9}))
	l := scrapeLoader(t, c, guard.Config[string, int]{Name: "users", Backend: backend, Valid: func(key string) bool { return key != "" }})
	for _, key := range []string{"secret", "secret", "secret", "", "secret-broken"} {
		_, _ = l.Get(t.Context(), key)
	}
	scrapeLoader(t, c, guard.Config[string, int]{Name: "prices", Backend: backend, Shared: scrapeTier{fleet.NewHandle(emptyFleet{})}})
	require.NoError(t, c.Save())
	return scrapeRegistry(c)
}

// scrapeSeries returns each value, or a histogram's count, under a text such as seawall_entries{kind=map,name=carts}.
func scrapeSeries(t *testing.T, registry prometheus.Gatherer) map[string]float64 {
	t.Helper()
	families, err := registry.Gather()
	require.NoError(t, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			var labels []string
			for _, label := range m.GetLabel() {
				labels = append(labels, label.GetName()+"="+label.GetValue())
			}
			value := m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
			series[family.GetName()+"{"+strings.Join(labels, ",")+"}"] = value
		}
	}
	return series
}

func TestCollectorFollowsTheConventions(t *testing.T) {
	problems, err := testutil.GatherAndLint(scrapeEverything(t))
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestCollectorReportsEveryPartAndNoKey(t *testing.T) {
	series := scrapeSeries(t, scrapeEverything(t))
	assert.Subset(t, series, map[string]float64{
		"seawall_up{}":                                                1,
		"seawall_max_entries{}":                                       500,
		"seawall_entries{kind=keys,name=}":                            2,
		"seawall_type_keys{type=list}":                                1,
		"seawall_misses_total{kind=map,name=carts}":                   1,
		"seawall_misses_total{kind=loader,name=users}":                2,
		"seawall_loader_requests_total{loader=users,outcome=hit}":     2,
		"seawall_loader_requests_total{loader=users,outcome=source}":  1,
		"seawall_loader_requests_total{loader=users,outcome=invalid}": 1,
		"seawall_loader_requests_total{loader=users,outcome=error}":   1,
		"seawall_loader_load_duration_seconds{loader=users}":          2,
		"seawall_loader_failed_loads_total{loader=users}":             1,
		"seawall_loader_info{backend=db,loader=prices,tier=shared}":   1,
		"seawall_backend_max_running_loads{backend=db}":               9,
		"seawall_persist_healthy{}":                                   1,
		"seawall_persist_snapshots_total{}":                           1,
		"seawall_tier_in_touch{tier=shared}":                          1,
		"seawall_tier_breaker_open{tier=shared}":                      0,
		"seawall_tier_round_trips_total{tier=shared}":                 2,
		"seawall_tier_failures_total{tier=shared}":                    3,
		"seawall_tier_sent_invalidations_total{tier=shared}":          4,
		"seawall_tier_received_invalidations_total{tier=shared}":      5,
		"seawall_tier_pending_invalidations{tier=shared}":             6,
		"seawall_tier_gaps_total{tier=shared}":                        7,
	})
	assert.NotContains(t, fmt.Sprint(series), "secret")
}

func TestCollectorFollowsLoadersThatComeAndGo(t *testing.T) {
	const loads = "seawall_loader_loads_total{loader=users}"
	c := cachetest.Open(t, seawall.Options{})
	registry := scrapeRegistry(c)
	before := scrapeSeries(t, registry)
	l := scrapeLoader(t, c, guard.Config[string, int]{Name: "users"})
	assert.Contains(t, scrapeSeries(t, registry), loads)
	require.NoError(t, l.Close())
	assert.Equal(t, before, scrapeSeries(t, registry))

	var churn sync.WaitGroup
	churn.Go(func() {
		for range 200 {
			assert.NoError(t, scrapeLoader(t, c, guard.Config[string, int]{Name: "users"}).Close())
		}
	})
	for range 50 {
		assert.Equal(t, 1.0, scrapeSeries(t, registry)["seawall_up{}"])
	}
	churn.Wait()

	require.NoError(t, c.Close())
	assert.Equal(t, map[string]float64{"seawall_up{}": 0}, scrapeSeries(t, registry))
}

func TestCollectorKeepsAwkwardNamesApart(t *testing.T) {
	c := cachetest.Open(t, seawall.Options{})
	names := []string{"\xff", "\xfe", `"\xff"`, "\ufffd", "a\nb"}
	for _, name := range names {
		cachetest.Must(seawall.NewMap(c, seawall.MapConfig[int, int]{Name: name}))
		backend := cachetest.Must(guard.NewBackend(c, guard.BackendConfig{Name: "\xff"}))
		scrapeLoader(t, c, guard.Config[string, int]{Name: name, Backend: backend})
	}
	registry := scrapeRegistry(c)
	assert.Equal(t, 2*len(names), cachetest.Must(testutil.GatherAndCount(registry, "seawall_loader_info", "seawall_backend_degraded")))
	assert.Contains(t, scrapeSeries(t, registry), `seawall_entries{kind=map,name="\xff"}`)
}

func TestCollectorsOfTwoCachesShareARegistry(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for name, limit := range map[string]int{"a": 100, "b": 200} {
		c := cachetest.Open(t, seawall.Options{MaxKeys: limit})
		scrapeLoader(t, c, guard.Config[string, int]{Name: "users"})
		require.NoError(t, prometheus.WrapRegistererWith(prometheus.Labels{"cache": name}, registry).Register(monitor.Collector(c)))
	}
	assert.Subset(t, scrapeSeries(t, registry), map[string]float64{"seawall_max_entries{cache=a}": 100, "seawall_max_entries{cache=b}": 200})
}

func TestAlertRulesNameOnlyRealMetrics(t *testing.T) {
	series := strings.Join(slices.Collect(maps.Keys(scrapeSeries(t, scrapeEverything(t)))), "\n")
	rules := strings.Split(string(cachetest.Must(os.ReadFile("alerts.yml"))), "- alert:")[1:]
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		selectors := regexp.MustCompile(`(seawall_\w+)(?:\{(\w+)=~?"([^"]*)"\})?`).FindAllStringSubmatch(rule, -1)
		require.NotEmpty(t, selectors, rule)
		for _, selector := range selectors {
			name := `(?m)^` + strings.TrimSuffix(selector[1], "_bucket") + `\{`
			assert.Regexp(t, name, series)
			for value := range strings.FieldsFuncSeq(selector[3], func(r rune) bool { return r == '|' }) {
				assert.Regexp(t, name+`.*\b`+selector[2]+"="+value+`[,}]`, series)
			}
			for _, label := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(rule, -1) {
				assert.Regexp(t, name+`.*\b`+label[1]+"=", series)
			}
		}
	}
}

func TestCollectorHasExactlyTheDocumentedMetrics(t *testing.T) {
	var documented, collected []string
	page := string(cachetest.Must(os.ReadFile("../docs/monitoring.md")))
	for _, row := range regexp.MustCompile("(?m)^\\| `(seawall_\\w+)`").FindAllStringSubmatch(page, -1) {
		documented = append(documented, row[1])
	}
	for _, family := range cachetest.Must(scrapeEverything(t).Gather()) {
		collected = append(collected, family.GetName())
	}
	assert.ElementsMatch(t, collected, documented)
}

func TestCollectorCostsNoProgramAnUnusedDependency(t *testing.T) {
	dependencies := func(packages ...string) string {
		return string(cachetest.Must(exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...).Output()))
	}
	assert.NotRegexp(t, `github\.com/redis/|gopher-lua`, dependencies("."))
	assert.NotRegexp(t, `github\.com/redis/|gopher-lua|prometheus`, dependencies("..", "../guard"))
}

func BenchmarkCollector(b *testing.B) {
	for _, keys := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			c := cachetest.Open(b, seawall.Options{})
			for i := range keys {
				require.NoError(b, c.Set(fmt.Sprint(i), "value", time.Hour))
			}
			registry := scrapeRegistry(c)
			for b.Loop() {
				cachetest.Must(registry.Gather())
			}
		})
	}
}
