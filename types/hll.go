package types

import (
	"encoding/binary"
	"errors"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hll"
	"github.com/seawall/seawall/internal/keyspace"
)

// hllView returns the HyperLogLog at k, or an empty one if the key is missing.
func hllView(k *keyspace.Key) (string, error) {
	s, err := viewOr(k, hll.Empty)
	if err != nil {
		return "", err
	}
	return s, hll.Check(s)
}

func hllPatch(k *keyspace.Key, p hll.Patch) error {
	if p.N == 0 {
		return nil
	}
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], p.Word)
	_, err := k.WriteString(int64(p.At), string(b[:p.N]))
	return err
}

// PFAdd adds elements to the HyperLogLog at key, and reports whether that changed it. It creates a missing key, and
// keeps the TTL of one that exists.
//
// A HyperLogLog is a string of at most 12,304 bytes, the same as Redis's, so Get and Set move one between the two. Any
// other string is ErrWrongType.
func (c Commands) PFAdd(key string, elements ...string) (changed bool, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return false, err
	}
	defer k.Close(&err)
	s, err := hllView(&k)
	if err != nil {
		return false, err
	}
	if hll.IsDense(s) {
		changed, err = hllAddDense(&k, s, elements)
	} else {
		changed, err = hllAddSparse(&k, s, elements)
	}
	if err != nil || !changed {
		return false, err
	}
	k.Notify("pfadd")
	return true, nil
}

// hllAddDense edits in place. Only the first edit can fail, and from then on readers of so long a string wait for the
// lock, so the edits are one change.
func hllAddDense(k *keyspace.Key, s string, elements []string) (changed bool, err error) {
	for _, element := range elements {
		if p := hll.AddDense(s, element); p.N > 0 {
			if err := hllPatch(k, p); err != nil {
				return false, err
			}
			s, _ = k.View()
			changed = true
		}
	}
	if !changed {
		return false, nil
	}
	return true, hllPatch(k, hll.Stale(s))
}

func hllAddSparse(k *keyspace.Key, s string, elements []string) (changed bool, err error) {
	b, err := hll.AddSparse(s, elements)
	if b == nil && !k.Exists() {
		b, err = new(hll.Union).Onto(s)
	}
	if b == nil {
		return false, err
	}
	return true, k.SetString(string(b), k.Deadline())
}

// PFCount returns about how many distinct elements were added to the HyperLogLogs at keys, together. The standard
// error is 0.81%. A missing key has none. The count of a single key is kept in its string until the next change.
func (c Commands) PFCount(keys ...string) (n int64, err error) {
	if len(keys) == 1 {
		if n, err = c.hllCount(keys[0]); errors.Is(err, errs.ErrPersist) {
			err = nil // the count is right, even if it could not be kept
		}
		return n, err
	}
	var union hll.Union
	if err := c.atomically(keys, func(c Commands) error { return c.hllUnion(&union, keys) }); err != nil {
		return 0, err
	}
	return union.Count(), nil
}

func (c Commands) hllCount(key string) (n int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	s, err := hllView(&k)
	if err != nil {
		return 0, err
	}
	n, keep, err := hll.Count(s)
	if err != nil {
		return 0, err
	}
	if err := hllPatch(&k, keep); !errors.Is(err, errs.ErrOutOfMemory) { // a full cache still answers
		return n, err
	}
	return n, nil
}

// hllUnion adds keys, which atomically holds, to a union.
func (c Commands) hllUnion(union *hll.Union, keys []string) error {
	for _, key := range keys {
		s, err := c.heldView(key, hll.Empty)
		if err != nil {
			return err
		}
		if err := hll.Check(s); err != nil {
			return err
		}
		if err := union.Add(s); err != nil {
			return err
		}
	}
	return nil
}

// PFMerge adds to the HyperLogLog at dst all that those at keys have seen. Missing keys add nothing. It creates dst if
// that is missing, and keeps its TTL if not.
func (c Commands) PFMerge(dst string, keys ...string) error {
	keys = append([]string{dst}, keys...)
	return c.atomically(keys, func(c Commands) (err error) {
		var union hll.Union
		if err := c.hllUnion(&union, keys); err != nil {
			return err
		}
		var k keyspace.Key
		if err := c.open(&k, dst, keyspace.Write); err != nil {
			return err
		}
		defer k.Close(&err)
		s, _ := hllView(&k) // hllUnion has checked it
		merged, err := union.Onto(s)
		if err != nil {
			return err
		}
		if err = k.SetString(string(merged), k.Deadline()); err == nil {
			k.Notify("pfadd")
		}
		return err
	})
}
