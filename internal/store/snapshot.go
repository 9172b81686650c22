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
	payload []byte
}

// lock locks the capture's shard with take, following it if an Exchange comes first.
func (c *capture) lock(take func(*Shard) error) (*Shard, error) {
	for {
		sh := c.shard.Load()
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
		c.payload = sh.space.layout.Encode(c.payload, old)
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
	}()
	var (
		payload []byte
		buf     []*Header
		pace    pacer
	)
	// Taking a step in each shard in turn keeps the locks mostly free, and what writers have encoded short.
	for err == nil && len(captures) > 0 {
		captures = slices.DeleteFunc(captures, func(c *capture) (done bool) {
			if err == nil {
				if payload, buf, done, err = c.step(payload, buf); len(payload) >= payloadSize && err == nil {
					payload, err = payload[:0], emit(payload)
				}
				pace.yield()
			}
			return done
		})
	}
	if err == nil && len(payload) > 0 {
		err = emit(payload)
	}
	return err
}

const payloadSize = 256 << 10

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
			sh.capture.shard.Store(sh)
			captured = append(captured, sh.capture)
		}
	}
	return captured, nil
}

// step appends the shard's next entries to payload, and those that writers have encoded since the last step.
func (c *capture) step(payload []byte, buf []*Header) (_ []byte, _ []*Header, done bool, err error) {
	const entriesPerStep, bytesPerStep = 128, 64 << 10
	sh, err := c.lock((*Shard).Lock)
	if err != nil {
		return payload, buf, false, err
	}
	defer sh.Unlock()
	entries := cmp.Or(c.cleared, &sh.table)
	payload = append(c.space.BeginPayload(payload), c.payload...)
	c.payload = nil
	for seen, limit := 0, len(payload)+bytesPerStep; !done && seen < entriesPerStep && len(payload) < limit; seen += 1 + len(buf) {
		buf, c.cursor = entries.Scan(c.cursor, buf[:0])
		for _, h := range buf {
			if _, skip := c.skip[h]; skip {
				delete(c.skip, h)
			} else {
				payload = sh.space.layout.Encode(payload, h)
			}
		}
		done = c.cursor == 0
	}
	if done {
		sh.capture = nil
	}
	return payload, buf, done, nil
}
