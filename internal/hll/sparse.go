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
	crowdedSize   = 1400 // above it, few runs have two bytes
	mergeReach    = 5    // steps that Redis takes after an edit, in search of runs to join
)

// A run is n registers from first on that hold rank. It is written in size bytes at offset at.
type run struct {
	at, size int
	first, n int
	rank     uint8
}

// decode returns the run at an offset in s. One that is cut short ends past the end of s.
func decode(s []byte, at int) (size, n int, rank uint8) {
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
	r, b := run{at: headerSize}, []byte(s)
	for ; r.at < len(s); r.at, r.first = r.at+r.size, r.first+r.n {
		if r.size, r.n, r.rank = decode(b, r.at); r.first+r.n > registers {
			return errs.ErrCorruptHLL
		}
		fn(r)
	}
	if r.first != registers || r.at != len(s) {
		return errs.ErrCorruptHLL
	}
	return nil
}

// A place is the start of a run: its offset, its first register, and the offset of the run before it, or its own if it
// is the first.
type place struct{ at, first, previous int }

func start() place { return place{at: headerSize, previous: headerSize} }

// lengths turns each run of one byte in a word into its length less one. A longZeroTag stays, and no other is left.
func lengths(w uint64) uint64 {
	values := w & swar.HighBits
	return w&^(values-values>>5) ^ values
}

// longRuns returns the low bit of each byte that begins a run of two bytes, in a word that begins with a run. A second
// byte can look like a first, so in a row of bytes that look so, only every other one counts.
func longRuns(w uint64) uint64 {
	const oddBytes = 0x0100010001000100
	alike := w >> 6 &^ (w >> 7) & swar.LowBits
	return ((alike<<8 | oddBytes) - alike ^ oddBytes) & alike
}

// skipWords passes over runs that end before a register, a word of them at a time. It stops within a word of the
// register or of the end.
func skipWords(s []byte, p place, index int) place {
	const longZeroTags = longZeroTag * swar.LowBits
	at, first, previous := p.at, p.first, p.previous
	for crowded := len(s) > crowdedSize; ; {
		for ; crowded && at+32 < len(s); at += 32 {
			t := s[at : at+32]
			a, b, c, d := lengths(word(t, 0)), lengths(word(t, 8)), lengths(word(t, 16)), lengths(word(t, 24))
			next := first + 32 + swar.Sum(a+b+c+d)
			if (a|b|c|d)&longZeroTags != 0 || next > index {
				break
			}
			first, previous = next, at+31
		}
		for ; crowded && at+8 < len(s); at += 8 {
			w := lengths(word(s, at))
			next := first + 8 + swar.Sum(w)
			if w&longZeroTags != 0 || next > index {
				break
			}
			first, previous = next, at+7
		}
		if at+8 >= len(s) {
			break
		}
		w := word(s, at)
		long := longRuns(w)
		seconds, spill := long<<8*0xff, int(long>>56) // the last run may end after the word
		low := lengths(w&^(long*0xff|seconds)) + swar.LowBits&^seconds | w&seconds
		next := first + swar.Sum(low) + int(w&(long*63)*swar.LowBits>>56)<<8 + int(s[at+8])&-spill
		if next > index {
			break
		}
		at, first, previous = at+8+spill, next, at+7-int(long>>48&1)
	}
	return place{at, first, previous}
}

// locate finds the run that has a register, from a place on.
func locate(s []byte, p place, index int) (r run, previous int, ok bool) {
	for p = skipWords(s, p, index); p.at < len(s); {
		size, n, rank := decode(s, p.at)
		if p.first+n > index {
			return run{p.at, size, p.first, n, rank}, p.previous, p.at+size <= len(s)
		}
		p = place{p.at + size, p.first + n, p.at}
	}
	return run{}, 0, false
}

// raiseSparse makes a register at least rank. If the sparse form cannot hold that, it changes nothing and returns nil.
// It searches from a place on, and changes nothing before the run that precedes the register's.
func raiseSparse(b []byte, from place, index int, rank uint8) ([]byte, error) {
	p, previous, ok := locate(b, from, index)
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
	return joinRuns(slices.Replace(b, p.at, p.at+p.size, split...), previous), nil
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
