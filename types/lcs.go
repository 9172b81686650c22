package types

import (
	"fmt"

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
	length, dropA := lcsTable(a, b)
	sequence := make([]byte, length)
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		run := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			run++
		}
		switch cell := i*len(b) + j; {
		case run > 0:
			length -= run
			copy(sequence[length:], a[i+1:][:run])
			if int64(run) >= minMatchLen {
				result.Matches = append(result.Matches, LCSMatch{int64(i + 1), int64(j + 1), int64(run)})
			}
		case dropA[cell/8]&(1<<(cell%8)) != 0:
			i--
		default:
			j--
		}
	}
	result.Sequence = string(sequence)
	return result
}

// lcsTable returns the subsequence's length, and all that the way back needs of the table: bit i*len(b)+j is set where
// a[i] and b[j] differ and leaving out a[i] keeps more in common than leaving out b[j].
func lcsTable(a, b string) (length int, dropA []byte) {
	dropA = make([]byte, (len(a)*len(b)+7)/8)
	row := make([]uint16, len(b)) // within the size limit, the shorter string has under 12,000 bytes
	for i := range len(a) {
		var diagonal, left uint16
		for j, above := range row {
			if a[i] == b[j] {
				left = diagonal + 1
			} else if above > left {
				left = above
				cell := uint(i*len(b) + j)
				dropA[cell/8] |= 1 << (cell % 8)
			}
			row[j], diagonal = left, above
		}
	}
	return int(row[len(b)-1]), dropA
}
