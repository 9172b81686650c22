package store

import (
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/record"
)

// A move is an encoded entry and the typed one that is to replace it.
type move[K comparable, V any] struct {
	from *Header
	to   *storedEntry[K, V]
	hash uint64
}

// TakeOver moves every entry of a space of encoded strings into a new stored table with the same label, and logs
// nothing. It ignores the limits. If it fails, from is as it was. No snapshot may run meanwhile, and from must lose
// entries only to expiry and eviction.
func (t *Table[K, V]) TakeOver(from *Space) error {
	moves := make([][]move[K, V], from.Shards())
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for i := range moves {
		decoders.Go(func() (err error) {
			moves[i], err = t.decodeShard(&from.shards[i])
			return err
		})
	}
	if err := decoders.Wait(); err != nil {
		return err
	}

	// Held shards lose nothing. The old ones are released first, so that the accounts never have an entry twice.
	for _, sp := range []*Space{t.space, from} {
		for i := range sp.shards {
			if err := sp.shards[i].Hold(); err != nil {
				return err
			}
			defer sp.shards[i].Unhold()
		}
	}
	for i := range moves {
		old := &from.shards[i]
		intact := old.Len() == len(moves[i])
		for _, m := range moves[i] {
			if intact || old.Find(from.layout.Hash(m.from), func(h *Header) bool { return h == m.from }) != nil {
				t.space.Shard(m.hash).Insert(m.hash, &m.to.Header, int64(m.to.Shape))
			}
		}
		old.Clear()
	}
	return nil
}

// decodeShard runs the user's code with no lock held.
func (t *Table[K, V]) decodeShard(sh *Shard) ([]move[K, V], error) {
	moves, err := readShard[K, V](sh)
	for i := 0; err == nil && i < len(moves); i++ {
		e := moves[i].to
		r := recordOf(record.String, &e.Entry, moves[i].from.Deadline())
		if err = t.decode(e, &r); err != nil {
			err = fmt.Errorf("key %.64q: %w", r.Key, err)
		}
		moves[i].hash = t.Hash(e.Key)
	}
	return moves, err
}

func (t *Table[K, V]) decode(e *storedEntry[K, V], r *record.Record) error {
	if err := t.codec.DecodeKey(r.Key, &e.Key); err != nil {
		return err
	}
	if err := t.codec.Decode(r.Value, &e.Value); err != nil {
		return err
	}
	return t.seal(&e.Entry, heap.Round(len(e.encoded)), r.Deadline)
}

// readShard returns moves whose new entries have only their encodings.
func readShard[K comparable, V any](sh *Shard) ([]move[K, V], error) {
	if err := sh.Lock(); err != nil {
		return nil, err
	}
	defer sh.Unlock()
	var payload []byte
	moves := make([]move[K, V], 0, sh.Len())
	for h := range sh.All {
		payload = sh.space.layout.Encode(payload[:0], h)
		key, value, err := parseString(payload)
		if err != nil {
			return nil, err
		}
		var encoded strings.Builder
		encoded.Grow(len(key) + len(value))
		encoded.WriteString(key)
		encoded.WriteString(value)
		moves = append(moves, move[K, V]{from: h, to: &storedEntry[K, V]{encoded: encoded.String(), keyLen: len(key)}})
	}
	return moves, nil
}

// parseString reads the records that store a string: a String, or a Large and the one Edit that fills it.
func parseString(payload []byte) (key, value string, err error) {
	var r record.Record
	records := record.NewReader(payload)
	if err = records.Next(&r); err == nil && r.Op == record.Large && r.Kind == cell.String {
		err = records.Next(&r)
		r.Op, r.Value = record.String, r.Change.A
	}
	if err != nil || r.Op != record.String || records.More() {
		return "", "", record.ErrMalformed
	}
	return r.Key, r.Value, nil
}
