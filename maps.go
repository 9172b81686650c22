package seawall

import (
	"github.com/seawall/seawall/internal/state"
	"github.com/seawall/seawall/types"
)

// Map is a namespace of Go values. See [types.Map] for its methods.
type Map[K comparable, V any] = types.Map[K, V]

// MapConfig describes a [Map]. See [types.MapConfig] for its fields.
type MapConfig[K comparable, V any] = types.MapConfig[K, V]

// Codec turns the values of a map or a loader into bytes and back. See [types.Codec].
type Codec[V any] = types.Codec[V]

// NewMap opens a map in c. In a cache with a Dir the map is stored unless it is Transient, and begins with the entries
// that earlier runs left. If those do not fit K and V, NewMap returns [ErrInvalid] and leaves them as they are.
func NewMap[K comparable, V any](c *Cache, config MapConfig[K, V]) (*Map[K, V], error) {
	m, err := state.OpenMap[K](c.state, state.MapConfig[V]{
		Name: config.Name, Transient: config.Transient, Codec: config.Codec, Clone: config.Clone, Size: config.Size,
	})
	return (*Map[K, V])(m), err
}

// StoredMaps returns the sorted names of the stored maps that have entries, whether or not this run has opened them.
func (c *Cache) StoredMaps() ([]string, error) { return c.state.StoredMaps() }

// DropMap deletes a stored map that this run has not opened, and reports whether there was one.
func (c *Cache) DropMap(name string) (bool, error) { return c.state.DropMap(name) }
