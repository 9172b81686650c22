package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

const (
	tableRows = 10

	// The search for big keys rests this long, or restFactor times as long as it took, up to historySpan.
	shortestRest = 10 * time.Second
	restFactor   = 100
)

// A status is all that the page shows, and the JSON. Its keys and names have been through plain.
type status struct {
	At      time.Time
	Notices []notice
	Recent  point
	History []point

	Total              seawall.Counts
	MaxKeys, MaxMemory int64
	Namespaces         []namespace
	Types              []seawall.TypeStats
	Persist            *seawall.PersistStats

	Loaders  []loader
	Backends []guard.BackendReport
	Tiers    []guard.TierReport

	HotKeys   []hotKey
	BigKeys   []seawall.BigKey
	BigKeysAt time.Time
}

type namespace struct {
	Kind, Name string
	seawall.Counts
}

type loader struct {
	Name, Backend, Tier string
	guard.Stats
	LastMinute ends
	recent     ends
}

type hotKey struct {
	Loader string // "" for the keyspace
	seawall.HotKey
}

func (h *handler) status() (*status, error) {
	big, bigAt, err := h.big.find(&h.history)
	if err != nil {
		return nil, err
	}
	stats, err := h.cache.Stats()
	if err != nil {
		return nil, err
	}
	report := guard.Inspect(h.cache)
	hot, err := hotKeys(h.cache, report.Loaders)
	if err != nil {
		return nil, err
	}
	now := h.now()
	recent, minute := h.total(recentSpan, now), h.total(loaderSpan, now)
	s := &status{
		At: now, Recent: recent.point(), History: []point{},
		Total: stats.Counts, MaxKeys: stats.MaxKeys, MaxMemory: stats.MaxMemory,
		Namespaces: namespaces(stats), Types: stats.Types, Persist: stats.Persist,
		Loaders: []loader{}, Backends: []guard.BackendReport{}, Tiers: []guard.TierReport{},
		HotKeys: hot, BigKeys: big, BigKeysAt: bigAt,
	}
	for _, step := range h.within(historySpan, now) {
		s.History = append(s.History, step.point())
	}
	for _, l := range report.Loaders {
		if l.Tier != "" {
			l.Tier = plain(l.Tier)
		}
		s.Loaders = append(s.Loaders, loader{plain(l.Name), plain(l.Backend), l.Tier, l.Stats, minute.loaders[l.Name], recent.loaders[l.Name]})
	}
	for _, b := range report.Backends {
		b.Name = plain(b.Name)
		s.Backends = append(s.Backends, b)
	}
	for _, t := range report.Tiers {
		t.Name = plain(t.Name)
		s.Tiers = append(s.Tiers, t)
	}
	s.Notices = s.notices()
	return s, nil
}

func namespaces(stats seawall.Stats) []namespace {
	all := []namespace{{Kind: "keyspace", Counts: stats.Keys}}
	named := func(kind string, counts map[string]seawall.Counts) {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			all = append(all, namespace{kind, plain(name), counts[name]})
		}
	}
	named("map", stats.Maps)
	named("loader", stats.Loaders)
	return append(all, namespace{Kind: "locks and libraries", Counts: stats.Internal})
}

// hotKeys returns the most used keys of the keyspace and the loaders together.
func hotKeys(c *seawall.Cache, loaders []guard.LoaderReport) ([]hotKey, error) {
	keys, err := c.HotKeys(tableRows)
	if err != nil {
		return nil, err
	}
	hot := []hotKey{}
	for _, k := range keys {
		k.Key = plain(k.Key)
		hot = append(hot, hotKey{HotKey: k})
	}
	for _, l := range loaders {
		for _, k := range l.HotKeys(tableRows) {
			hot = append(hot, hotKey{plain(l.Name), seawall.HotKey{Key: plain(k.Key), PerSecond: k.PerSecond}})
		}
	}
	slices.SortStableFunc(hot, func(a, b hotKey) int { return cmp.Compare(b.PerSecond, a.PerSecond) })
	return hot[:min(len(hot), tableRows)], nil
}

// A bigSearch keeps the last search for big keys, which walks the whole keyspace, so that all visitors share it.
type bigSearch struct {
	mu      sync.Mutex
	keys    []seawall.BigKey // never changed
	at, due time.Time
}

func (b *bigSearch) find(h *history) (_ []seawall.BigKey, at time.Time, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if began := h.now(); b.keys == nil || !began.Before(b.due) {
		found, err := h.cache.BigKeys(tableRows)
		if err != nil {
			return nil, time.Time{}, err
		}
		b.keys, b.at = []seawall.BigKey{}, h.now()
		b.due = b.at.Add(max(shortestRest, restFactor*min(b.at.Sub(began), historySpan/restFactor)))
		for _, k := range found {
			k.Key = plain(k.Key)
			b.keys = append(b.keys, k)
		}
	}
	return b.keys, b.at, nil
}
