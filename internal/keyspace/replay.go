package keyspace

import (
	"errors"
	"fmt"

	"github.com/seawall/seawall/internal/blob"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/list"
	"github.com/seawall/seawall/internal/packed"
	"github.com/seawall/seawall/internal/record"
	"github.com/seawall/seawall/internal/set"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/stream"
	"github.com/seawall/seawall/internal/zset"
)

// forms says how to read each kind of value back.
var forms = map[cell.Kind]struct {
	blank       func() cell.Large
	checkPacked func(*packed.List) error
}{
	cell.String:    {blank: new(blob.Blob).Blank},
	cell.Hash:      {hash.Blank, hash.CheckPacked},
	cell.List:      {list.Blank, list.CheckPacked},
	cell.Set:       {set.Blank, set.CheckPacked},
	cell.SortedSet: {zset.Blank, zset.CheckPacked},
	cell.Stream:    {blank: new(stream.Stream).Blank},
}

var errNoSuchValue = errors.New("the key does not hold what the record changes")

// Replay makes the changes of one payload's records, with no expiry, eviction or limit, in a store that is paused.
// Several can run at once if they change different keys. Done must follow.
type Replay struct {
	// Bulk, unless it is nil, takes the small entries. No other record may then be about their keys, as in a snapshot.
	Bulk *Bulk

	selected Key // locked, if its entry is not nil
	into     *Keyspace
	pending  []hashed // for Bulk
}

// Apply makes the change of a record other than Space. It keeps none of its strings.
func (p *Replay) Apply(h Handle, r *record.Record) error {
	if r.Op == record.Edit {
		if p.selected.entry == nil {
			return errNoSuchValue
		}
		return boxOf(p.selected.entry).value.Apply(r.Change)
	}
	if p.deselect(); h.ks != p.into {
		p.Done()
		p.into = h.ks
	}
	if err := p.apply(h, r); err != nil {
		return fmt.Errorf("key %.64q: %w", r.Key, err)
	}
	return nil
}

// Done finishes the changes that were applied.
func (p *Replay) Done() {
	p.deselect()
	if len(p.pending) > 0 {
		p.Bulk.add(p.into.space, p.pending)
		p.pending = p.pending[:0]
	}
}

// deselect ends the edits of the selected value.
func (p *Replay) deselect() {
	if k := &p.selected; k.entry != nil {
		endEdit(k.shard, k.hash, k.entry)
		k.shard.Unlock()
		k.entry = nil
	}
}

func (p *Replay) apply(h Handle, r *record.Record) error {
	switch r.Op {
	case record.Clear:
		return h.Flush()
	case record.Move:
		return replayMove(h, r.Key, h, r.Value)
	case record.Send, record.Swap:
		return replayAcross(h, r)
	}
	e, err := entryOf(r)
	if err != nil {
		return err
	}
	if p.Bulk != nil && e != nil && r.Op != record.Large {
		p.pending = append(p.pending, hashed{h.ks.hash(r.Key), e})
		return nil
	}
	var k Key
	if err := k.lockAsItIs(h, r.Key); err != nil {
		return err
	}
	switch {
	case e != nil:
		k.swap(e)
	case r.Op == record.Delete:
		k.Delete()
	case k.entry == nil, r.Op == record.Select && !isBoxed(k.entry):
		err = errNoSuchValue
	case r.Op == record.Deadline:
		k.shard.SetDeadline(k.hash, k.entry, r.Deadline)
	}
	if err == nil && (r.Op == record.Large || r.Op == record.Select) {
		p.selected = k
	} else {
		k.shard.Unlock()
	}
	return err
}

// replayAcross replays a change of two databases.
func replayAcross(h Handle, r *record.Record) error {
	if !IsDatabase(h.Label()) {
		return record.ErrMalformed
	}
	if r.Op == record.Swap {
		return h.swap(h.ks.db, int(r.DB), false)
	}
	target, err := h.Select(int(r.DB))
	if err != nil {
		return err
	}
	return replayMove(h, r.Key, target, r.Key)
}

func replayMove(source Handle, from string, target Handle, to string) error {
	var src, dst Key
	if err := src.lockAsItIs(source, from); err != nil {
		return err
	}
	if src.entry == nil {
		src.shard.Unlock()
		return errNoSuchValue
	}
	e := src.entryFor(to, func(v cell.Large) cell.Large { return v })
	src.Delete()
	src.shard.Unlock()
	if err := dst.lockAsItIs(target, to); err != nil {
		return err
	}
	dst.swap(e)
	dst.shard.Unlock()
	return nil
}

// lockAsItIs locks a key and finds its entry, expired or not.
func (k *Key) lockAsItIs(h Handle, name string) error {
	k.locate(h, name, h.ks.hash(name))
	if err := k.shard.Lock(); err != nil {
		return err
	}
	k.entry = find(k.shard, k.hash, name)
	return nil
}

// entryOf returns the entry that a record stores, or nil if it stores none.
func entryOf(r *record.Record) (*store.Header, error) {
	switch r.Op {
	case record.String:
		if len(r.Value) > maxPayload {
			return newBox(r.Key, blob.New(r.Value), r.Deadline), nil
		}
		return newInline(r.Key, r.Value, r.Deadline), nil
	case record.Large:
		if blank := forms[r.Kind].blank; blank != nil {
			return newBox(r.Key, blank(), r.Deadline), nil
		}
	case record.Packed:
		check := forms[r.Kind].checkPacked
		if elements, ok := packed.Parse(r.Value, prefixSize(r.Key)); ok && check != nil {
			if err := check(&elements); err != nil {
				return nil, err
			}
			return newPacked(r.Key, r.Kind, elements, r.Deadline), nil
		}
	default:
		return nil, nil
	}
	return nil, record.ErrMalformed
}
