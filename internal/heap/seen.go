package heap

import "math/bits"

// A block is an allocation that a walk has met. It is known by its end, which all slices of one array share.
// Addresses are integers here so that a pooled set keeps nothing alive.
type block struct {
	end    uintptr
	plan   *plan
	lo, hi uintptr // the part visited so far; hi is zero in a new block
	walk   uint64
}

// seen is an open-addressed set of blocks. A slot is in use only if it bears the current walk's number, so emptying
// the set takes constant time.
type seen struct {
	slots []block
	used  int
	walk  uint64
}

const minSeenSlots = 32

func (s *seen) reset() {
	s.walk++
	s.used = 0
}

// at returns the block with this end and plan, adding it if need be. The result is valid until the next call.
func (s *seen) at(end uintptr, p *plan) *block {
	if 2*s.used >= len(s.slots) {
		s.grow()
	}
	b := s.probe(end, p)
	if b.walk != s.walk {
		*b = block{end: end, plan: p, walk: s.walk}
		s.used++
	}
	return b
}

func (s *seen) probe(end uintptr, p *plan) *block {
	const fibonacci = 0x9e3779b97f4a7c15
	mask := uint64(len(s.slots) - 1)
	for i := uint64(end) * fibonacci >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if b := &s.slots[i]; b.walk != s.walk || b.end == end && b.plan == p {
			return b
		}
	}
}

func (s *seen) grow() {
	old := s.slots
	s.slots = make([]block, max(minSeenSlots, 2*len(old)))
	for _, b := range old {
		if b.walk == s.walk {
			*s.probe(b.end, b.plan) = b
		}
	}
}
