package store

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/table"
)

// A capture is one shard's part of a snapshot. The snapshot walks the shard in the order of hashes. A writer that is
// about to change an entry which the walk has not reached encodes it first, so the result is of the instant of the cut.
type capture struct {
	space   *Space                // that the entries were in at the cut
	shard   atomic.Pointer[Shard] // that has them now, and whose lock guards the rest
	cursor  uint64
	cleared *table.Table[Header] // what the shard's table was before a Clear, or nil
	skip    map[*Header]struct{} // entries ahead of the cursor that are newer than the cut, or already encoded
	payload []byte               // what writers have encoded since the last step
	freezer Freezer              // the space's layout, or nil
	aside   []Frozen             // what has yet to be encoded
}

// A Freezer is a Layout some of whose entries are much quicker to keep as they are than to encode.
type Freezer interface {
	// Freeze returns nil if it is better to encode the entry.
	Freeze(h *Header) Frozen
}

// Frozen is Layout.Encode for an entry as it was. It needs no lock, and is called at most once.
type Frozen func(payload []byte) []byte

// save appends an entry to payload, or else puts it aside.
func (c *capture) save(payload []byte, h *Header) []byte {
	if c.freezer != nil {
		if frozen := c.freezer.Freeze(h); frozen != nil {
			c.aside = append(c.aside, frozen)
			return payload
		}
	}
	return c.space.layout.Encode(payload, h)
}

// lock locks the capture's shard with take, following it if an Exchange comes first.
func (c *capture) lock(take func(*Shard) error) (*Shard, error) {
	for {
		sh := c.shard.Load()
		sh.space.store.background.saving.Store(sh)
		if err := take(sh); err != nil || sh.capture == c {
			return sh, err
		}
		sh.mu.Unlock()
	}
}

func (c *capture) abandon() {
	sh, _ := c.lock(func(sh *Shard) error {
		sh.mu.Lock() // even if it is closed
		return nil
	})
	sh.capture = nil
	sh.mu.Unlock()
}

func (sh *Shard) ahead(hash uint64) bool {
	return sh.capture.cleared == nil && table.Position(hash) >= sh.capture.cursor
}

// Preserve must come before a change of a stored entry's contents.
func (sh *Shard) Preserve(hash uint64, h *Header) {
	if sh.capture != nil {
		sh.preserve(hash, h, h)
	}
}

// preserve encodes old if the snapshot still needs it, and notes that next takes its place. Either may be nil.
func (sh *Shard) preserve(hash uint64, old, next *Header) {
	if !sh.ahead(hash) {
		return
	}
	c := sh.capture
	if _, done := c.skip[old]; done {
		delete(c.skip, old)
	} else if old != nil {
		c.payload = c.save(c.payload, old)
	}
	if next != nil {
		c.skip[next] = struct{}{}
	}
}

// Snapshot gives emit the stored namespaces as they were at one instant, while writers go on. cut runs at that instant,
// with every one of their shards held. Each payload stands alone, and is valid during the call. The caller ensures that
// one snapshot runs at a time, and that no stored namespace is opened or closed meanwhile, and is not InHolding.
func (s *Store) Snapshot(cut func() error, emit func(payload []byte) error) error {
	captures, err := s.beginCaptures(cut)
	defer func() {
		for _, c := range captures {
			c.abandon()
		}
		s.background.saving.Store(nil)
	}()
	var (
		w    walk
		pace pacer
	)
	// Taking a step in each shard in turn keeps the locks mostly free, and what writers have encoded short.
	for err == nil && len(captures) > 0 {
		captures = slices.DeleteFunc(captures, func(c *capture) (done bool) {
			if err == nil {
				done, err = w.step(c)
				s.background.saving.Store(nil) // emit may take any time
			}
			if err == nil {
				err = w.catchUp(c.space, emit)
				pace.yield()
			}
			return done
		})
	}
	if err == nil && len(w.payload) > 0 {
		err = emit(w.payload)
	}
	return err
}

func (s *Store) beginCaptures(cut func() error) (captured []*capture, err error) {
	var held []*Shard
	taken := map[*Space]bool{}
	defer func() {
		for _, sh := range held {
			sh.Unhold()
		}
		for sp := range taken {
			sp.MakeRoom() // for writers who found every victim held
		}
	}()
	// The keyspace is the first space. With it held, no transaction's function is running that could want the others.
	// Nor can a database be opened then, so the list is read again.
	for {
		spaces := s.Spaces()
		i := slices.IndexFunc(spaces, func(sp *Space) bool { return sp.config.Label != "" && !taken[sp] })
		if i < 0 {
			break
		}
		sp := spaces[i]
		taken[sp] = true
		for i := range sp.shards {
			if err := sp.shards[i].Hold(); err != nil {
				return nil, err
			}
			held = append(held, &sp.shards[i])
		}
	}
	if len(held) == 0 {
		return nil, errs.ErrClosed
	}
	if err := cut(); err != nil {
		return nil, err
	}
	for _, sh := range held {
		if sh.Len() > 0 {
			sh.capture = &capture{space: sh.space, skip: map[*Header]struct{}{}}
			sh.capture.freezer, _ = sh.space.layout.(Freezer)
			sh.capture.shard.Store(sh)
			captured = append(captured, sh.capture)
		}
	}
	return captured, nil
}

// A walk is the snapshot's own side of the captures.
type walk struct {
	payload []byte
	bucket  []*Header
	aside   []Frozen
}

// step takes a shard's next entries, and those that writers have saved since the last step.
func (w *walk) step(c *capture) (done bool, err error) {
	const entriesPerStep, bytesPerStep = 128, 64 << 10
	sh, err := c.lock((*Shard).Lock)
	if err != nil {
		return false, err
	}
	defer sh.Unlock()
	entries := cmp.Or(c.cleared, &sh.table)
	w.payload = append(c.space.BeginPayload(w.payload), c.payload...)
	if c.payload = c.payload[:0]; cap(c.payload) > longPayload {
		c.payload = nil
	}
	limit, inherited := len(w.payload)+bytesPerStep, len(c.aside)
	for seen := 0; !done && seen < entriesPerStep && len(w.payload) < limit && len(c.aside) == inherited; seen += 1 + len(w.bucket) {
		w.bucket, c.cursor = entries.Scan(c.cursor, w.bucket[:0])
		for _, h := range w.bucket {
			if _, skip := c.skip[h]; skip {
				delete(c.skip, h)
			} else {
				w.payload = c.save(w.payload, h)
			}
		}
		done = c.cursor == 0
	}
	w.aside, c.aside = c.aside, nil
	if done {
		sh.capture = nil
	}
	return done, nil
}

// catchUp is the part of a step that needs no lock. It encodes what was put aside, and emits each payload that is full.
func (w *walk) catchUp(sp *Space, emit func([]byte) error) error {
	const payloadSize = 256 << 10
	for {
		if len(w.payload) >= payloadSize {
			if err := emit(w.payload); err != nil {
				return err
			}
			w.payload = w.payload[:0]
		}
		if len(w.aside) == 0 {
			return nil
		}
		w.payload = w.aside[0](sp.BeginPayload(w.payload))
		w.aside[0], w.aside = nil, w.aside[1:]
	}
}
