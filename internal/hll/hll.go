// Package hll is the HyperLogLog, as a string that has the same bytes as Redis's after the same commands.
//
//	"HYLL" | form: 0 dense, 1 sparse | 3 unused bytes | cached count: 8 bytes, little-endian | registers
//
// The top bit of the cached count says that it is stale. There are 16,384 registers. The dense form gives each 6 bits,
// from the low bits of a byte up. The sparse form is a series of runs of equal registers:
//
//	00nnnnnn           n+1 zeros
//	01nnnnnn nnnnnnnn  n+1 zeros
//	1vvvvvnn           n+1 registers that hold v+1
//
// Anybody can write a string, so none is trusted. Check must accept it before any other function sees it, and those
// return ErrCorruptHLL for runs that do not add up.
package hll

import (
	"encoding/binary"

	"github.com/seawall/seawall/internal/errs"
)

const (
	indexBits = 14
	registers = 1 << indexBits
	rankBits  = 6
	rankMask  = 1<<rankBits - 1

	formAt     = 4
	countAt    = 8
	staleAt    = 15
	staleBit   = 0x80
	headerSize = 16
	denseSize  = headerSize + registers*rankBits/8

	dense  = 0
	sparse = 1
)

// Empty is a HyperLogLog that has seen nothing.
const Empty = "HYLL\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x7f\xff"

// word returns the eight bytes of b from i on. Functions that only read take a string as []byte, which costs no copy.
func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// Check returns ErrNotHLL unless s has the header of a HyperLogLog, and the length that goes with it.
func Check(s string) error {
	if len(s) < headerSize || s[:formAt] != Empty[:formAt] || s[formAt] > sparse || IsDense(s) && len(s) != denseSize {
		return errs.ErrNotHLL
	}
	return nil
}

// IsDense reports whether s is in the form that is edited by a Patch.
func IsDense(s string) bool { return s[formAt] == dense }

// Patch is a change to a string that leaves its length alone: the N low bytes of Word go to offset At. The zero Patch
// changes nothing.
type Patch struct {
	At, N int
	Word  uint64
}

// Stale returns the patch that marks the cached count as out of date.
func Stale(s string) Patch {
	if s[staleAt]&staleBit != 0 {
		return Patch{}
	}
	return Patch{staleAt, 1, uint64(s[staleAt] | staleBit)}
}

// AddDense returns the patch that adds an element to a dense string. Stale must go with it.
func AddDense(s, element string) Patch {
	index, rank := observe(element)
	return raiseDense([]byte(s), index, rank)
}

func raiseDense(s []byte, index int, rank uint8) Patch {
	bit := headerSize*8 + index*rankBits
	at := min(bit/8, denseSize-2)
	pair, shift := uint64(s[at])|uint64(s[at+1])<<8, (bit-at*8)&15
	if uint8(pair>>shift&rankMask) >= rank {
		return Patch{}
	}
	return Patch{at, 2, pair&^(rankMask<<shift) | uint64(rank)<<shift}
}

// AddSparse returns a copy of a sparse string with elements added, or nil if they change no register. The copy may be
// dense.
func AddSparse(s string, elements []string) (b []byte, err error) {
	for _, element := range elements {
		index, rank := observe(element)
		if b == nil {
			if r, _, ok := locate([]byte(s), start(), index); ok && r.rank >= rank {
				continue
			}
			b = append(make([]byte, 0, len(s)+maxSplit), s...)
			b[staleAt] |= staleBit
		}
		if b, err = raise(b, start(), index, rank); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// raise makes a register at least rank, in either form.
func raise(b []byte, from place, index int, rank uint8) ([]byte, error) {
	if b[formAt] == sparse {
		raised, err := raiseSparse(b, from, index, rank)
		if raised != nil || err != nil {
			return raised, err
		}
		var u Union
		if err := u.Add(string(b)); err != nil {
			return nil, err
		}
		b = u.dense(string(b[:headerSize]))
	}
	if p := raiseDense(b, index, rank); p.N > 0 {
		binary.LittleEndian.PutUint16(b[p.At:], uint16(p.Word))
	}
	return b, nil
}

// Count returns the estimated number of distinct elements, and the patch that caches it.
func Count(s string) (int64, Patch, error) {
	if s[staleAt]&staleBit == 0 {
		return int64(word([]byte(s), countAt)), Patch{}, nil
	}
	var h histogram
	if IsDense(s) {
		for i, b := 0, []byte(s); i < registers; i += 8 {
			h.add(unpack(b, i))
		}
	} else if err := eachRun(s, func(r run) { h[0][r.rank] += int32(r.n) }); err != nil {
		return 0, Patch{}, err
	}
	n := h.estimate()
	return n, Patch{countAt, 8, uint64(n)}, nil
}
