package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/keyspace"
)

// Report is the figures of a cache's open loaders, and of the backends and shared tiers that those use. Each list is
// sorted by Name, and has no Name twice.
type Report struct {
	Loaders  []LoaderReport
	Backends []BackendReport
	Tiers    []TierReport
}

// LoaderReport is a loader's figures, whatever its key and value types.
type LoaderReport struct {
	Name    string
	Backend string
	Tier    string // empty without one
	Stats          // its Entries and Markers include the expired ones that the sweep has not reached

	loader listed
}

// HotKeys is [Loader.HotKeys] with the keys as [fmt.Sprint] gives them.
func (r LoaderReport) HotKeys(n int) []HotKey[string] {
	if r.loader == nil {
		return nil
	}
	return r.loader.hotText(n)
}

// BackendReport is a backend's figures.
type BackendReport struct {
	// Name is the backend's, or else that of its first loader. If that was taken, "#2" or the like follows it.
	Name               string
	Concurrency, Queue int // the limits of Running and Queued
	BackendStats
}

// TierReport is a shared tier's figures.
type TierReport struct {
	Name string // "shared", and "shared#2" for a cache's second tier
	TierStats
}

// Inspect reports on the loaders of c, in a time that does not follow the number of entries. A closed cache has none.
func Inspect(c *seawall.Cache) (report Report) {
	seats, backends, tiers := rosterOf(keyspace.Handle(c.Commands).Store()).list()
	for _, seat := range seats {
		report.Loaders = append(report.Loaders, LoaderReport{seat.name, backends[seat.backend], tiers[seat.tier], seat.loader.glance(), seat.loader})
	}
	for b, name := range backends {
		report.Backends = append(report.Backends, BackendReport{name, b.config.Concurrency, b.config.Queue, b.Stats()})
	}
	for tier, name := range tiers {
		report.Tiers = append(report.Tiers, TierReport{name, tier.Stats()})
	}
	slices.SortFunc(report.Loaders, func(a, b LoaderReport) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(report.Backends, func(a, b BackendReport) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(report.Tiers, func(a, b TierReport) int { return strings.Compare(a.Name, b.Name) })
	return report
}

func (l *Loader[K, V]) hotText(n int) (keys []HotKey[string]) {
	for _, key := range l.HotKeys(n) {
		keys = append(keys, HotKey[string]{fmt.Sprint(key.Key), key.PerSecond})
	}
	return keys
}
