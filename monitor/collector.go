package monitor

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

// Collector returns the metrics of c, and of whichever maps, loaders, backends and shared tiers it has at each scrape.
// No label holds a key, and a scrape's time does not follow the number of entries. A closed cache gives only seawall_up.
//
// To have several caches in one registry, tell them apart with [prometheus.WrapRegistererWith].
func Collector(c *seawall.Cache) prometheus.Collector {
	return &collector{
		cache: c,
		up:    prometheus.NewDesc("seawall_up", "Whether the cache is open.", nil, nil),
		latency: prometheus.NewDesc("seawall_loader_load_duration_seconds",
			"Time from the read that asked for a load to the source's answer, with the wait for its turn.", []string{"loader"}, nil),
		limits: limitMetrics(), parts: partMetrics(), types: typeMetrics(), persist: persistMetrics(),
		loaders: loaderMetrics(), uses: useMetrics(), outcomes: outcomeMetrics(), backends: backendMetrics(), tiers: tierMetrics(),
	}
}

type collector struct {
	cache       *seawall.Cache
	up, latency *prometheus.Desc

	limits   metricSet[seawall.Stats]
	parts    metricSet[seawall.Counts]
	types    metricSet[seawall.TypeStats]
	persist  metricSet[*seawall.PersistStats]
	loaders  metricSet[guard.Stats]
	uses     metricSet[guard.LoaderReport]
	outcomes metricSet[int64]
	backends metricSet[guard.BackendReport]
	tiers    metricSet[guard.TierReport]
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	out <- c.up
	out <- c.latency
	for _, set := range []interface{ describe(chan<- *prometheus.Desc) }{
		c.limits, c.parts, c.types, c.persist, c.loaders, c.uses, c.outcomes, c.backends, c.tiers,
	} {
		set.describe(out)
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	stats, err := c.cache.Stats()
	if err != nil && !errors.Is(err, seawall.ErrClosed) {
		out <- prometheus.NewInvalidMetric(c.up, err)
		return
	}
	if out <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, oneIf(err == nil)); err != nil {
		return
	}
	c.collectCache(out, stats)
	report := guard.Inspect(c.cache)
	for _, loader := range report.Loaders {
		c.collectLoader(out, loader)
	}
	for _, backend := range report.Backends {
		c.backends.collect(out, backend, labelOf(backend.Name))
	}
	for _, tier := range report.Tiers {
		c.tiers.collect(out, tier, tier.Name)
	}
}

func (c *collector) collectCache(out chan<- prometheus.Metric, stats seawall.Stats) {
	c.limits.collect(out, stats)
	c.parts.collect(out, stats.Keys, "keys", "")
	c.parts.collect(out, stats.Internal, "internal", "")
	for name, counts := range stats.Maps {
		c.parts.collect(out, counts, "map", labelOf(name))
	}
	for name, counts := range stats.Loaders {
		c.parts.collect(out, counts, "loader", labelOf(name))
	}
	for _, keys := range stats.Types {
		c.types.collect(out, keys, keys.Type)
	}
	if stats.Persist != nil {
		c.persist.collect(out, stats.Persist)
	}
}

func (c *collector) collectLoader(out chan<- prometheus.Metric, l guard.LoaderReport) {
	name := labelOf(l.Name)
	c.loaders.collect(out, l.Stats, name)
	c.uses.collect(out, l, name, labelOf(l.Backend), l.Tier)
	for end, n := range endsOf(l.Stats) {
		c.outcomes.collect(out, n, name, endNames[end].ID)
	}
	buckets := make(map[float64]uint64, len(l.Latency.Buckets))
	for _, bucket := range l.Latency.Buckets {
		buckets[bucket.Limit.Seconds()] = uint64(bucket.Count)
	}
	out <- prometheus.MustNewConstHistogram(c.latency, uint64(l.Latency.Count), l.Latency.Sum.Seconds(), buckets, name)
}

// labelOf returns a name as Prometheus accepts it: one that is not UTF-8 is quoted as in Go. So is one that begins with
// a quote, or two names could give one label.
func labelOf(name string) string {
	if !utf8.ValidString(name) || strings.HasPrefix(name, `"`) {
		return strconv.Quote(name)
	}
	return name
}

// A metricSet is the metrics that are read from one T, and have the same labels.
type metricSet[T any] []described[T]

type metric[T any] struct {
	name, help string // a counter's name, and no other, ends in _total
	read       func(T) float64
}

type described[T any] struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
	read func(T) float64
}

func newMetricSet[T any](prefix string, labels []string, metrics []metric[T]) (set metricSet[T]) {
	for _, m := range metrics {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(m.name, "_total") {
			kind = prometheus.CounterValue
		}
		set = append(set, described[T]{prometheus.NewDesc(prefix+m.name, m.help, labels, nil), kind, m.read})
	}
	return set
}

func (s metricSet[T]) describe(out chan<- *prometheus.Desc) {
	for _, m := range s {
		out <- m.desc
	}
}

func (s metricSet[T]) collect(out chan<- prometheus.Metric, from T, labels ...string) {
	for _, m := range s {
		out <- prometheus.MustNewConstMetric(m.desc, m.kind, m.read(from), labels...)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
