package store

import (
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/table"
)

// A capture is one shard's part of a snapshot. The snapshot walks the shard in the order of hashes. A writer that is
// about to change an entry which the walk has not reached encodes it first, so the result is of the instant of the cut.
type capture struct {
	cursor  uint64
	table   *table.Table[Header] // the shard's, or what that was before a Clear
	skip    map[*Header]struct{} // entries ahead of the cursor that are newer than the cut, or already encoded
	payload []byte
}

func (sh *Shard) ahead(hash uint64) bool {
	return sh.capture.table == &sh.table && table.Position(hash) >= sh.capture.cursor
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
	shards, err := s.beginCaptures(cut)
	defer func() {
		for _, sh := range shards {
			sh.mu.Lock()
			sh.capture = nil
			sh.mu.Unlock()
		}
	}()
	var (
		payload []byte
		buf     []*Header
		pace    pacer
	)
	// Taking a step in each shard in turn keeps the locks mostly free, and what writers have encoded short.
	for err == nil && len(shards) > 0 {
		shards = slices.DeleteFunc(shards, func(sh *Shard) (done bool) {
			if err == nil {
				if payload, buf, done, err = sh.captureStep(payload, buf); len(payload) >= payloadSize && err == nil {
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

func (s *Store) beginCaptures(cut func() error) (captured []*Shard, err error) {
	var held []*Shard
	defer func() {
		for _, sh := range held {
			sh.Unhold()
		}
	}()
	// The keyspace is the first space. With it held, no transaction's function is running that could want the others.
	// Nor can a database be opened then, so the list is read again.
	taken := map[*Space]bool{}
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
			sh.capture = &capture{table: &sh.table, skip: map[*Header]struct{}{}}
			captured = append(captured, sh)
		}
	}
	return captured, nil
}

// captureStep appends the shard's next entries to payload, and those that writers have encoded since the last step.
func (sh *Shard) captureStep(payload []byte, buf []*Header) (_ []byte, _ []*Header, done bool, err error) {
	const entriesPerStep, bytesPerStep = 128, 64 << 10
	if err := sh.Lock(); err != nil {
		return payload, buf, false, err
	}
	defer sh.Unlock()
	c := sh.capture
	payload = append(sh.space.BeginPayload(payload), c.payload...)
	c.payload = nil
	for seen, limit := 0, len(payload)+bytesPerStep; !done && seen < entriesPerStep && len(payload) < limit; seen += 1 + len(buf) {
		buf, c.cursor = c.table.Scan(c.cursor, buf[:0])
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
