package types

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// LCSResult is a longest common subsequence of two strings.
type LCSResult struct {
	Sequence string
	Matches  []LCSMatch // its unbroken runs, last first
}

// LCSMatch is a run of Len bytes that the first string has at Start1 and the second at Start2.
type LCSMatch struct{ Start1, Start2, Len int64 }

// LCS returns the longest common subsequence of the strings at two keys; of several, the one that Redis does. Runs
// shorter than minMatchLen are left out of Matches, but not of Sequence. A missing key is an empty string. It returns
// ErrTooLarge where Redis refuses: if four bytes for each pair of prefixes come to more than 512 MiB.
func (c Commands) LCS(key1, key2 string, minMatchLen int64) (LCSResult, error) {
	keys := [...]string{key1, key2}
	var values [2]string
	err := c.eachKey(keys[:], func(c Commands, i int) (err error) {
		var k keyspace.Key
		if err := c.open(&k, keys[i], keyspace.Read); err != nil {
			return err
		}
		defer k.Close(&err)
		if k.Exists() {
			values[i], err = k.String()
		}
		return err
	})
	if err != nil {
		return LCSResult{}, err
	}
	a, b := values[0], values[1]
	if 4*int64(len(a)+1)*int64(len(b)+1) > store.MaxSize {
		return LCSResult{}, fmt.Errorf("%w: LCS of %d and %d bytes needs a table of over 512 MiB", errs.ErrTooLarge, len(a), len(b))
	}
	if a == "" || b == "" {
		return LCSResult{}, nil
	}
	return commonSubsequence(a, b, minMatchLen), nil
}

func commonSubsequence(a, b string, minMatchLen int64) (result LCSResult) {
	table := newLCSTable(a, b)
	sequence := make([]byte, min(len(a), len(b)))
	start := len(sequence)
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		run := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			run++
		}
		switch {
		case run > 0:
			start -= run
			copy(sequence[start:], a[i+1:][:run])
			if int64(run) >= minMatchLen {
				result.Matches = append(result.Matches, LCSMatch{int64(i + 1), int64(j + 1), int64(run)})
			}
		case table.needs(i, j):
			i--
		default:
			j--
		}
	}
	result.Sequence = string(sequence[start:])
	return result
}

// An lcsTable has a bit for each pair of prefixes of two strings, a and b. It is in strips of 64 columns, each with a
// row of width bytes for every byte of a.
type lcsTable struct {
	flat        []byte
	rows, width int
}

// newLCSTable finds each row of a strip with one addition, as in Crochemore and others, "A fast and practical bit-vector
// algorithm for the longest common subsequence problem" (2001).
func newLCSTable(a, b string) lcsTable {
	t := lcsTable{rows: len(a), width: min(8, (len(b)+7)/8)}
	t.flat = make([]byte, (len(b)+63)/64*t.rows*t.width+8) // every row is written as a whole word
	carries, at := make([]byte, len(a)), 0
	for strip := range slices.Chunk([]byte(b), 64) {
		var columns [256]uint64 // where the strip has each byte
		for j, c := range strip {
			columns[c] |= 1 << j
		}
		row := ^uint64(0)
		for i := range carries {
			matches := columns[a[i]]
			sum, carry := bits.Add64(row, row&matches, uint64(carries[i]))
			row, carries[i] = sum|row&^matches, byte(carry)
			binary.LittleEndian.PutUint64(t.flat[at:], row)
			at += t.width
		}
	}
	return t
}

// needs reports whether a[:i+1] has more in common with b[:j+1] than with b[:j].
func (t lcsTable) needs(i, j int) bool {
	return t.flat[(j/64*t.rows+i)*t.width+j%64/8]>>(j%8)&1 == 0
}
