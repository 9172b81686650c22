package hll

import (
	"encoding/binary"

	"github.com/seawall/seawall/internal/swar"
)

// Union is the registers of several HyperLogLogs together, a byte each. The zero value has seen nothing.
type Union struct {
	ranks    [registers]uint8
	anyDense bool
	// Until anyDense, moved says by how much the number of registers of each rank has changed. So a count of sparse
	// strings costs their length, and not a pass over every register.
	moved [rankMask + 1]int32
}

// unpack returns eight registers of a dense string from index on, which is a multiple of 8, in a byte each.
func unpack(s []byte, index int) uint64 {
	w := word(s, headerSize+index/8*rankBits-2) >> 16 // read from before them, as the last have nothing after them
	w = w&0xffffff | w>>24<<32
	w = w&0x00000fff00000fff | w&0x00fff00000fff000<<4
	return w&0x003f003f003f003f | w&0x0fc00fc00fc00fc0<<2
}

// Add takes in what s has seen.
func (u *Union) Add(s string) error {
	if !IsDense(s) {
		return eachRun(s, func(r run) {
			for i := r.first; r.rank > 0 && i < r.first+r.n; i++ {
				if old := u.ranks[i]; old < r.rank {
					u.ranks[i] = r.rank
					u.moved[old]--
					u.moved[r.rank]++
				}
			}
		})
	}
	u.anyDense = true
	for i, b := 0, []byte(s); i < registers; i += 8 {
		ours, theirs := word(u.ranks[:], i), unpack(b, i)
		keep := ((ours | swar.HighBits) - theirs) & swar.HighBits >> 7 * 0xff // the bytes in which ours is no less
		binary.LittleEndian.PutUint64(u.ranks[i:], ours&keep|theirs&^keep)
	}
	return nil
}

// Count returns the estimated number of distinct elements.
func (u *Union) Count() int64 {
	var h histogram
	if !u.anyDense {
		copy(h[0][:], u.moved[:])
		h[0][0] += registers
		return h.estimate()
	}
	for i := 0; i < registers; i += 8 {
		h.add(word(u.ranks[:], i))
	}
	return h.estimate()
}

// Onto returns what s, which was added, becomes when it takes in the rest. It uses up the union.
func (u *Union) Onto(s string) (b []byte, err error) {
	if u.anyDense {
		b = u.dense(s)
	} else if b, err = u.raiseEach(s); err != nil {
		return nil, err
	}
	b[staleAt] |= staleBit
	return b, nil
}

// raiseEach edits a sparse string one register at a time, as Redis does: the runs, and whether they stay sparse, depend
// on the edits that led to them.
func (u *Union) raiseEach(s string) ([]byte, error) {
	err := eachRun(s, func(r run) {
		for i := r.first; r.rank > 0 && i < r.first+r.n; i++ {
			if u.ranks[i] == r.rank {
				u.ranks[i] = 0 // s has it already
			}
		}
	})
	b, from := []byte(s), start()
	for i := 0; i < registers && err == nil; i++ {
		for i%8 == 0 && i < registers-8 && word(u.ranks[:], i) == 0 {
			i += 8
		}
		if u.ranks[i] == 0 {
			continue
		}
		if b[formAt] == sparse {
			from = trail(b, from, i)
		}
		b, err = raise(b, from, i, u.ranks[i])
	}
	return b, err
}

// trail moves a place on towards a register, but stays before the runs that raising that or a later one can change.
func trail(b []byte, p place, index int) place {
	for {
		// Only short runs are joined, so one that begins this far before the register stays where it is.
		size, n, _ := decode(b, p.at)
		if p.first+n+2*maxRunLen > index {
			return p
		}
		p = place{p.at + size, p.first + n, p.at}
	}
}

// dense returns the registers in the dense form, under the header that s begins with.
func (u *Union) dense(s string) []byte {
	b := append(make([]byte, 0, denseSize), s[:headerSize]...)
	b[formAt] = dense
	for i := 0; i < registers; i += 4 {
		r := u.ranks[i : i+4]
		b = append(b, r[0]|r[1]<<6, r[1]>>2|r[2]<<4, r[2]>>4|r[3]<<2)
	}
	return b
}
