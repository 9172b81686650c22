package hll

import (
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/swar"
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

// lengths turns each run of one byte in a word into its length less one. A longZeroTag stays, and no other is left.
func lengths(w uint64) uint64 {
	values := w & swar.HighBits
	return w&^(values-values>>5) ^ values
}

// locate finds the run that has a register.
func locate[T text](s T, index int) (place, bool) {
	const longZeroTags = longZeroTag * swar.LowBits
	at, first, previous := headerSize, 0, headerSize
	for at < len(s) {
		// Runs of one byte are passed 32 at once, and then 8.
		for ; at+32 < len(s); at += 32 {
			t := s[at : at+32]
			a, b, c, d := lengths(word(t, 0)), lengths(word(t, 8)), lengths(word(t, 16)), lengths(word(t, 24))
			next := first + 32 + swar.Sum(a+b+c+d)
			if (a|b|c|d)&longZeroTags != 0 || next > index {
				break
			}
			first, previous = next, at+31
		}
		for ; at+8 < len(s); at += 8 {
			w := lengths(word(s, at))
			next := first + 8 + swar.Sum(w)
			if w&longZeroTags != 0 || next > index {
				break
			}
			first, previous = next, at+7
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
