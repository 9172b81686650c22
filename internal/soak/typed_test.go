package soak

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/types"
)

const recordsPerWorker = 500

type recordKey struct{ Worker, N int }

type record struct {
	Serial int
	Notes  []string
}

// stored is the model of a map's entry. With a TTL, its deadline is between from and until.
type stored struct {
	record
	from, until int64
}

func (w *worker) useMap() error {
	key := recordKey{w.id, w.IntN(recordsPerWorker)}
	n := w.IntN(10)
	if n < 5 {
		return w.verifyRecord(key)
	}
	if n == 5 {
		delete(w.records, key)
		_, err := w.stored.Delete(key)
		return err
	}
	next := stored{record: record{w.serial(), []string{w.text(100), w.text(100)}}}
	ttl, began := oneOf(w.draw, []time.Duration{0, w.ttl()}), earliest()
	var err error
	if n == 6 {
		_, err = w.stored.Compute(key, ttl, func(record, bool) (record, types.Action) { return next.record, types.Store })
	} else {
		err = w.stored.Set(key, next.record, ttl)
	}
	if ttl != 0 {
		next.from, next.until = began+ttl.Milliseconds(), latest()+ttl.Milliseconds()
	}
	w.records[key] = next
	return err
}

func (w *worker) verifyRecord(key recordKey) error {
	model, exists := w.records[key]
	began := earliest()
	got := reply(w.stored.Get(key))
	switch {
	case got == missing && (!exists || due(model.from, latest()) || w.evicts && model.from != 0):
		delete(w.records, key)
	case !exists || due(model.until, began) || !want(model.record).met(got):
		return fmt.Errorf("the map at %d has %s for %v, and the model %v", began, got, key, model)
	}
	return nil
}

// The loader's source has a version for each of a fixed number of places. A row's id, which is replaced now and then,
// gives its place.
const (
	rowsPerWorker = 1024
	rowsPerTag    = 8
	places        = workers * rowsPerWorker
)

type row struct {
	ID      int
	Version int64
	Body    []byte
}

func (r *rig) load(_ context.Context, id int) (row, error) {
	version := r.versions[id%places].Load()
	if version%8 == 7 {
		return row{}, guard.ErrNotFound
	}
	return row{id, version, make([]byte, 300)}, nil
}

func sharedTag(id int) string { return "rows:" + itoa(id%places/rowsPerTag) }

func rowTags(id int, _ row) []string { return []string{sharedTag(id), "row:" + itoa(id)} }

func (w *worker) useLoader(ctx context.Context) error {
	i := w.IntN(1 + w.IntN(rowsPerWorker))
	id := w.rows[i]
	place := id % places
	var err error
	switch w.IntN(40) {
	case 0, 1:
		w.rows[i] += places
	case 2, 3:
		err = w.loader.Write(ctx, id, func(context.Context) error {
			w.versions[place].Add(1)
			return nil
		})
	case 4:
		w.versions[place].Add(1)
		err = guard.InvalidateTags(ctx, w.cache, "row:"+itoa(id))
	case 5:
		for j := range rowsPerTag {
			w.versions[place-place%rowsPerTag+j].Add(1)
		}
		err = guard.InvalidateTags(ctx, w.cache, sharedTag(id))
	}
	if err != nil {
		return err
	}
	got, err := w.loader.Get(ctx, id)
	if err != nil && !errors.Is(err, seawall.ErrNotFound) {
		return err
	}
	if source, _ := w.load(ctx, id); got.ID != source.ID || got.Version != source.Version {
		return fmt.Errorf("the loader has version %d of row %d, and the source version %d of row %d",
			got.Version, got.ID, source.Version, source.ID)
	}
	return nil
}
