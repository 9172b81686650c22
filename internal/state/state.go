// Package state is a cache's stored namespaces as package persist sees them: payloads of records, in and out.
package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/store"
)

// MapPrefix begins the label of a map. Until the map is opened, its entries are strings in a keyspace of their own: the
// encoded value under the encoded key. There they count towards the limits, expire, and are carried into snapshots.
const MapPrefix = "map:"

// State is the stored namespaces of one cache.
type State struct {
	store *store.Store
	bulk  *keyspace.Bulk // during Load

	snapshot sync.Mutex // held during a snapshot, and while a stored namespace is opened or closed

	opening sync.Mutex // held while a map is opened or dropped; comes before snapshot

	mu        sync.Mutex
	unstored  []string                   // the maps that are not Transient, and that a snapshot would leave out
	keyspaces map[string]keyspace.Handle // by label
}

// New returns the state of a store that has these stored keyspaces.
func New(s *store.Store, keyspaces ...keyspace.Handle) *State {
	st := &State{store: s, keyspaces: map[string]keyspace.Handle{}}
	for _, h := range keyspaces {
		st.keyspaces[h.Label()] = h
	}
	return st
}

// Keyspaces returns, in the order of their labels, the keyspaces that New was given and those of unopened maps.
func (st *State) Keyspaces() (all []keyspace.Handle) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, label := range slices.Sorted(maps.Keys(st.keyspaces)) {
		all = append(all, st.keyspaces[label])
	}
	return all
}

// Snapshot is store.Store.Snapshot, one at a time.
func (st *State) Snapshot(cut func() error, emit func(payload []byte) error) error {
	if err := st.store.CheckNotHolding(); err != nil {
		return err
	}
	st.snapshot.Lock()
	defer st.snapshot.Unlock()
	return st.store.Snapshot(func() error {
		if err := st.checkAllStored(); err != nil {
			return err
		}
		return cut()
	}, emit)
}

// Load calls read, which applies the payloads of one snapshot. Their effect is whole once Load returns.
func (st *State) Load(read func() error) error {
	st.bulk = new(keyspace.Bulk)
	defer func() { st.bulk = nil }()
	if err := read(); err != nil {
		return err
	}
	return st.bulk.Store()
}

// Apply replays a payload into the paused store. Payloads of one snapshot can be applied at once, in any order.
func (st *State) Apply(payload []byte) (err error) {
	var (
		replay = keyspace.Replay{Bulk: st.bulk}
		r      record.Record
		label  string
		into   keyspace.Handle
	)
	defer replay.Done()
	for records := record.NewReader(payload); err == nil && records.More(); {
		switch err = records.Next(&r); {
		case err != nil:
		case r.Op == record.Space:
			if r.Key != label || label == "" {
				replay.Done()
				label = r.Key
				into, err = st.keyspace(label)
			}
		case label == "":
			err = record.ErrMalformed
		default:
			err = replay.Apply(into, &r)
		}
	}
	return err
}

func (st *State) keyspace(label string) (keyspace.Handle, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if h, ok := st.keyspaces[label]; ok {
		return h, nil
	}
	for db := range keyspace.Databases {
		if label == keyspace.LabelOf(db) {
			return st.keyspaces[keyspace.LabelOf(0)].Select(db)
		}
	}
	if label == keyspace.FunctionsLabel {
		return st.keyspaces[keyspace.LabelOf(0)].OpenFunctions()
	}
	if !strings.HasPrefix(label, MapPrefix) {
		return keyspace.Handle{}, fmt.Errorf("the namespace %.64q is unknown to this version", label)
	}
	label = strings.Clone(label)
	h, err := keyspace.New(st.store, keyspace.Config{Label: label})
	if err == nil {
		st.keyspaces[label] = h
	}
	return h, err
}
