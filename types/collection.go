package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// Blocking has the commands that can wait. A seawall.Cache embeds it, and a transaction does not.
//
// Waiters on a key are served first come, first served. A call ends with its context's error, and has then taken
// nothing.
type Blocking keyspace.Handle

func (c Commands) openAs(k *keyspace.Key, key string, kind cell.Kind, access keyspace.Access) error {
	return k.OpenAs(keyspace.Handle(c), key, kind, access)
}

// cells returns the collections at keys, to be read only. It is called inside atomically, and they are valid until that
// ends or one of the keys is changed.
func (c Commands) cells(keys []string, kind cell.Kind) (cells []cell.Cell, err error) {
	cells = make([]cell.Cell, len(keys))
	for i, key := range keys {
		var k keyspace.Key
		if err := c.openAs(&k, key, kind, keyspace.Read); err != nil {
			return nil, err
		}
		cells[i] = k.Cell
		k.Close(&err)
	}
	return cells, err
}

// atomicallyInto is atomically for a command that makes dst out of keys.
func (c Commands) atomicallyInto(dst string, keys []string, fn func(Commands) error) error {
	all := append(make([]string, 0, fewKeys), dst)
	return c.atomically(append(all, keys...), fn)
}

// store replaces whatever is at key with a collection built in a Cell of its own, or deletes the key if that is empty.
func (c Commands) store(key string, kind cell.Kind, result *cell.Cell, reason string) (err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	return k.Store(kind, result, reason)
}

// measure checks the strings that a command would add to a collection against the limit on a value's size, and returns
// about how much they would take there, at overhead bytes each beyond their own.
func measure(overhead int, elements ...string) (growth int64, err error) {
	for _, s := range elements {
		if err := store.CheckSize("element", int64(len(s))); err != nil {
			return 0, err
		}
		growth += int64(len(s) + overhead)
	}
	return growth, nil
}

// readCell returns what read makes of the collection at key, which is empty if the key is missing.
func readCell[T any](c Commands, key string, kind cell.Kind, read func(cell.Cell) (T, error)) (result T, err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, kind, keyspace.Read); err != nil {
		return result, err
	}
	defer k.Close(&err)
	return read(k.Cell)
}

// reserveFor checks the strings that a command would add to the collection of k, and makes sure of room for them.
func reserveFor(k *keyspace.Key, overhead int, elements ...string) error {
	growth, err := measure(overhead, elements...)
	if err != nil {
		return err
	}
	return k.Reserve(growth)
}

// indexSpan returns the first index and the length of the range from start through stop among size elements. A negative
// index counts from the end.
func indexSpan(size int, start, stop int64) (from, n int) {
	length := int64(size)
	if start < 0 {
		start = max(start+length, 0)
	}
	if stop < 0 {
		stop += length
	}
	if stop = min(stop, length-1); start > stop {
		return 0, 0
	}
	return int(start), int(stop - start + 1)
}
