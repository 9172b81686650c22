package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// Map is an open map.
type Map[K comparable, V any] struct {
	table *store.Table[K, V]
	clone func(V) V
}

// Table returns the map's entries.
func (m *Map[K, V]) Table() *store.Table[K, V] { return m.table }

// Cloner returns the user's function that copies a value, or nil.
func (m *Map[K, V]) Cloner() func(V) V { return m.clone }

// MapConfig describes a map.
type MapConfig[V any] struct {
	Name      string
	Transient bool
	Codec     codec.Custom[V]
	Clone     func(V) V
	Size      func(V) int64
}

// OpenMap opens a map, with the entries that are stored under its name. A map is stored if there is a journal, or if it
// has such entries.
func OpenMap[K comparable, V any](st *State, config MapConfig[V]) (*Map[K, V], error) {
	if err := st.lockMaps(); err != nil {
		return nil, err
	}
	defer st.opening.Unlock()
	old, entries, err := st.unopened(config.Name)
	if err != nil {
		return nil, err
	}
	tableConfig := store.TableConfig[K, V]{Kind: store.MapKind, Name: config.Name}
	if config.Size != nil {
		tableConfig.Size = func(v *V) int64 { return config.Size(*v) }
	}
	m := &Map[K, V]{clone: config.Clone}
	switch {
	case config.Transient && entries > 0:
		err = fmt.Errorf("%w: Transient: the map %q has %d stored entries; use another Name, or call DropMap first",
			errs.ErrInvalid, config.Name, entries)
	case config.Transient:
		m.table, err = store.NewTable(st.store, tableConfig)
	case entries > 0 || st.store.Journaled():
		m.table, err = openStored(st, tableConfig, config.Codec, old)
	default:
		if m.table, err = store.NewTable(st.store, tableConfig); err == nil {
			st.mu.Lock()
			defer st.mu.Unlock()
			st.unstored = append(st.unstored, config.Name)
		}
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func openStored[K comparable, V any](
	st *State, config store.TableConfig[K, V], custom codec.Custom[V], old *store.Space,
) (t *store.Table[K, V], err error) {
	config.Label = MapPrefix + config.Name
	if config.Codec, err = codec.New[K](custom, "make the map Transient"); err != nil {
		return nil, err
	}
	st.snapshot.Lock()
	defer st.snapshot.Unlock()
	if t, err = store.NewTable(st.store, config); err != nil || old == nil {
		return t, err
	}
	if err = t.TakeOver(old); err == nil {
		st.forget(old)
		return t, nil
	}
	if t.Close(); errors.Is(err, errs.ErrClosed) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: the stored map %q was left as it is: %w; open it with the types and Codec that wrote it, or call DropMap",
		errs.ErrInvalid, config.Name, err)
}

// unopened returns the space of a map's encoded entries and how many are live, or nil if there is none.
func (st *State) unopened(name string) (sp *store.Space, entries int, err error) {
	for _, sp := range st.store.Spaces() {
		if config := sp.Config(); config.Label == MapPrefix+name && config.Kind != store.MapKind {
			entries, err = sp.Len()
			return sp, entries, err
		}
	}
	return nil, 0, nil
}

// forget closes an empty space of encoded entries. It needs the snapshot lock.
func (st *State) forget(sp *store.Space) {
	sp.Close()
	st.mu.Lock()
	defer st.mu.Unlock()
	delete(st.keyspaces, sp.Config().Label)
}

func (st *State) checkAllStored() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if len(st.unstored) > 0 {
		return fmt.Errorf("%w: a backup would lack the maps %q, which a cache without a Dir does not encode; set Options.Dir, or make them Transient",
			errs.ErrInvalid, st.unstored)
	}
	return nil
}

// lockMaps takes the opening lock. Inside a transaction it fails, as the lock's owner may be waiting for a snapshot.
func (st *State) lockMaps() error {
	if err := st.store.CheckNotHolding(); err != nil {
		return err
	}
	if spaces := st.store.Spaces(); len(spaces) == 0 || spaces[0].Closed() {
		return errs.ErrClosed
	}
	st.opening.Lock()
	return nil
}

// DropMap deletes the entries of a map that is not open, and reports whether it had any.
func (st *State) DropMap(name string) (bool, error) {
	if err := st.lockMaps(); err != nil {
		return false, err
	}
	defer st.opening.Unlock()
	old, entries, err := st.unopened(name)
	if err != nil {
		return false, err
	}
	if entries == 0 {
		for _, sp := range st.store.Spaces() {
			if config := sp.Config(); config.Kind == store.MapKind && config.Name == name {
				return false, fmt.Errorf("%w: the map %q is open; use its Clear", errs.ErrInvalid, name)
			}
		}
		return false, nil
	}
	keys, err := st.keyspace(MapPrefix + name)
	if err == nil {
		err = keys.Flush() // may take a snapshot
	}
	if err != nil {
		return false, err
	}
	st.snapshot.Lock()
	defer st.snapshot.Unlock()
	st.forget(old)
	return true, nil
}

// StoredMaps returns the sorted names of the stored maps that have entries, open or not.
func (st *State) StoredMaps() ([]string, error) {
	if err := st.lockMaps(); err != nil {
		return nil, err
	}
	defer st.opening.Unlock()
	var names []string
	for _, sp := range st.store.Spaces() {
		if name, ok := strings.CutPrefix(sp.Config().Label, MapPrefix); ok {
			entries, err := sp.Len()
			if err != nil {
				return nil, err
			}
			if entries > 0 {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names, nil
}
