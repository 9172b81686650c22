package dict

import "math/bits"

// An Index finds distinct names in a sequence that its user keeps, for the length of one command. Unlike a map it has
// no pointers and copies no names, which halves its cost.
type Index struct {
	slots []indexSlot // a power of two, at most three quarters of them used
	len   int
	at    func(i int) string
}

type indexSlot struct {
	hash uint32
	end  uint32 // the name's position plus one, or 0 if the slot is free
}

// NewIndex returns an Index with room for n names. at returns the i-th name that was added.
func NewIndex(n int, at func(i int) string) Index {
	return Index{slots: make([]indexSlot, 1<<bits.Len(uint(n+n/3))), at: at}
}

// probe returns the slot that has name, or the free one where it belongs.
func (x *Index) probe(hash uint32, name string) *indexSlot {
	for i := hash; ; i++ {
		if s := &x.slots[i&uint32(len(x.slots)-1)]; s.end == 0 || s.hash == hash && x.at(int(s.end-1)) == name {
			return s
		}
	}
}

// Find returns the position of name.
func (x *Index) Find(name string) (i int, found bool) {
	s := x.probe(uint32(Hash(name)), name)
	return int(s.end) - 1, s.end != 0
}

// Add is Find, but gives a name that is not found the next position.
func (x *Index) Add(name string) (i int, found bool) {
	hash := uint32(Hash(name))
	s := x.probe(hash, name)
	if s.end != 0 {
		return int(s.end) - 1, true
	}
	x.len++
	if *s = (indexSlot{hash, uint32(x.len)}); x.len > len(x.slots)/4*3 {
		x.grow()
	}
	return x.len - 1, false
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]indexSlot, 2*len(old))
	for _, s := range old {
		for i := s.hash; s.end != 0; i++ {
			if free := &x.slots[i&uint32(len(x.slots)-1)]; free.end == 0 {
				*free = s
				break
			}
		}
	}
}
