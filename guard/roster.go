package guard

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/seawall/seawall/internal/store"
)

// A listed is a loader, whatever its key and value types.
type listed interface {
	glance() Stats
	hotText(n int) []HotKey[string]
}

// A seat is a loader's place on its cache's roster.
type seat struct {
	loader  listed
	name    string
	backend *Backend
	tier    Tier // nil without one
}

// A roster is a cache's open loaders, with names for what they use.
type roster struct {
	mu       sync.Mutex
	seats    map[string]seat
	backends names[*Backend]
	tiers    names[Tier]
}

func rosterOf(s *store.Store) *roster {
	return store.Attached(s, func() *roster {
		return &roster{seats: map[string]seat{}, backends: newNames[*Backend](), tiers: newNames[Tier]()}
	})
}

// enrol lists a loader that has its name, unless its cache has closed it already.
func (l *Loader[K, V]) enrol() {
	r, s := rosterOf(l.store), seat{loader: l, name: l.config.Name, backend: l.backend.Backend}
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.closed.Load() {
		return
	}
	r.backends.hold(s.backend, cmp.Or(s.backend.config.Name, s.name))
	if l.sharing != nil {
		s.tier = l.config.Shared
		r.tiers.hold(s.tier, "shared")
	}
	r.seats[s.name] = s
}

// strike takes a loader off the roster, if it is there, before it gives up its name.
func (r *roster) strike(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s, ok := r.seats[name]; ok {
		delete(r.seats, name)
		if r.backends.release(s.backend); s.tier != nil {
			r.tiers.release(s.tier)
		}
	}
}

func (r *roster) list() ([]seat, map[*Backend]string, map[Tier]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.seats)), maps.Clone(r.backends.of), maps.Clone(r.tiers.of)
}

// names gives things distinct names, and each keeps its own for as long as it is held.
type names[T comparable] struct {
	of    map[T]string
	holds map[string]int
}

func newNames[T comparable]() names[T] { return names[T]{map[T]string{}, map[string]int{}} }

func (n names[T]) hold(thing T, wanted string) {
	name, ok := n.of[thing]
	if !ok {
		name = wanted
		for i := 2; n.holds[name] > 0; i++ {
			name = wanted + "#" + strconv.Itoa(i)
		}
		n.of[thing] = name
	}
	n.holds[name]++
}

func (n names[T]) release(thing T) {
	name := n.of[thing]
	if n.holds[name]--; n.holds[name] == 0 {
		delete(n.holds, name)
		delete(n.of, thing)
	}
}
