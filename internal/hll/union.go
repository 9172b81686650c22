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
func unpack(s string, index int) uint64 {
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
	for i := 0; i < registers; i += 8 {
		ours, theirs := binary.LittleEndian.Uint64(u.ranks[i:]), unpack(s, i)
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
		h.add(binary.LittleEndian.Uint64(u.ranks[i:]))
	}
	return h.estimate()
}

// Onto returns what s, which was added, becomes when it takes in the rest.
func (u *Union) Onto(s string) (b []byte, err error) {
	if u.anyDense {
		b = u.dense(s)
	} else {
		// The runs, and whether they stay sparse, depend on the edits that led to them.
		b = []byte(s)
		for i, rank := range &u.ranks {
			if rank == 0 {
				continue
			}
			if b, err = raise(b, i, rank); err != nil {
				return nil, err
			}
		}
	}
	b[staleAt] |= staleBit
	return b, nil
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
