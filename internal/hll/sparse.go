package hll

import (
	"math/bits"
	"slices"

	"github.com/seawall/seawall/internal/errs"
)

const (
	valueTag    = 0x80
	longZeroTag = 0x40

	maxShortZeros = 64
	maxRunRank    = 32
	maxRunLen     = 4    // of registers that are not zero
	maxSplit      = 5    // bytes that a run can become when one of its registers is raised
	maxSparseSize = 3000 // Redis's default hll-sparse-max-bytes
	mergeReach    = 5    // steps that Redis takes after an edit, in search of runs to join

	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// A run is n registers from first on that hold rank. It is written in size bytes at offset at.
type run struct {
	at, size int
	first, n int
	rank     uint8
}

// decode returns the run at an offset in s. One that is cut short ends past the end of s.
func decode[T text](s T, at int) (size, n int, rank uint8) {
	switch op := s[at]; {
	case op >= valueTag:
		return 1, int(op&3) + 1, op>>2&31 + 1
	case op < longZeroTag:
		return 1, int(op) + 1, 0
	default:
		return 2, int(op&63)<<8 + int(s[min(at+1, len(s)-1)]) + 1, 0
	}
}

func appendRun(b []byte, n int, rank uint8) []byte {
	switch {
	case n == 0:
		return b
	case rank > 0:
		return append(b, valueTag|(rank-1)<<2|byte(n-1))
	case n <= maxShortZeros:
		return append(b, byte(n-1))
	}
	return append(b, longZeroTag|byte((n-1)>>8), byte(n-1))
}

// eachRun calls fn with the runs of s while they are within the registers, and fails unless they cover exactly those.
func eachRun(s string, fn func(run)) error {
	r := run{at: headerSize}
	for ; r.at < len(s); r.at, r.first = r.at+r.size, r.first+r.n {
		if r.size, r.n, r.rank = decode(s, r.at); r.first+r.n > registers {
			return errs.ErrCorruptHLL
		}
		fn(r)
	}
	if r.first != registers || r.at != len(s) {
		return errs.ErrCorruptHLL
	}
	return nil
}

// A place is a run, and the offset of the one before it, or its own if it is the first.
type place struct {
	run
	previous int
}

// locate finds the run that has a register.
func locate[T text](s T, index int) (place, bool) {
	at, first, previous := headerSize, 0, headerSize
	for at < len(s) {
		// Eight runs of one byte are passed at once. A run of two ends the step before it.
		for at+8 < len(s) {
			w := word(s, at)
			long := ^w & (w << 1) & highBits
			lengths := w & (63*lowBits ^ (w&highBits)>>7*60)
			count := 8
			if long != 0 {
				count = bits.TrailingZeros64(long) / 8
				lengths &= 1<<(8*count) - 1
			}
			n := int((lengths+lengths>>8)&0x00ff00ff00ff00ff*0x0001000100010001>>48) + count
			if count == 0 || first+n > index {
				break
			}
			at, first, previous = at+count, first+n, at+count-1
			if long != 0 {
				break
			}
		}
		for {
			size, n, rank := decode(s, at)
			if first+n > index {
				return place{run{at, size, first, n, rank}, previous}, at+size <= len(s)
			}
			if at, first, previous = at+size, first+n, at; size == 2 || at >= len(s) {
				break
			}
		}
	}
	return place{}, false
}

// raiseSparse makes a register at least rank. If the sparse form cannot hold that, it changes nothing and returns nil.
func raiseSparse(b []byte, index int, rank uint8) ([]byte, error) {
	p, ok := locate(b, index)
	switch {
	case !ok:
		return nil, errs.ErrCorruptHLL
	case p.rank >= rank:
		return b, nil
	case rank > maxRunRank:
		return nil, nil
	}
	split := appendRun(make([]byte, 0, maxSplit), index-p.first, p.rank)
	split = appendRun(split, 1, rank)
	split = appendRun(split, p.first+p.n-1-index, p.rank)
	if growth := len(split) - p.size; growth > 0 && len(b)+growth > maxSparseSize {
		return nil, nil
	}
	return joinRuns(slices.Replace(b, p.at, p.at+p.size, split...), p.previous), nil
}

// joinRuns joins equal neighbours from an offset on, exactly as far as Redis does, so that the bytes stay the same.
func joinRuns(b []byte, at int) []byte {
	for step := 0; step < mergeReach && at+1 < len(b); step++ {
		size, n, rank := decode(b, at)
		if _, next, nextRank := decode(b, at+1); rank > 0 && rank == nextRank && n+next <= maxRunLen {
			b[at] += byte(next)
			b = slices.Delete(b, at+1, at+2)
		} else {
			at += size
		}
	}
	return b
}
