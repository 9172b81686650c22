package types

import (
	"fmt"
	"strings"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
)

// viewOr is k.View with a string that stands for a missing key.
func viewOr(k *keyspace.Key, missing string) (string, error) {
	if !k.Exists() {
		return missing, nil
	}
	return k.View()
}

// writeString is k.WriteString, reported with reason.
func writeString(k *keyspace.Key, offset int64, s, reason string) (int64, error) {
	n, err := k.WriteString(offset, s)
	if err == nil {
		k.Notify(reason)
	}
	return n, err
}

// StrLen returns the length in bytes of the string at key, or 0 if the key is missing.
func (c Commands) StrLen(key string) (n int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	return int64(len(s)), err
}

// Append adds value to the end of the string at key, and returns the new length. It creates a missing key, and keeps
// the TTL of one that exists.
func (c Commands) Append(key, value string) (n int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	old, err := viewOr(&k, "")
	if err != nil {
		return 0, err
	}
	return writeString(&k, int64(len(old)), value, "append")
}

// GetRange returns the bytes from start to end, both included, of the string at key. A negative index counts from the
// end, and a range is cut to the string. A missing key is an empty string.
func (c Commands) GetRange(key string, start, end int64) (part string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Read); err != nil {
		return "", err
	}
	defer k.Close(&err)
	s, err := viewOr(&k, "")
	if err != nil || end < start && start < 0 {
		return "", err
	}
	length := int64(len(s))
	if start < 0 {
		start = max(0, length+start)
	}
	if end < 0 {
		end = max(0, length+end) // so, as in Redis, an end before the string still takes its first byte
	}
	if end = min(end, length-1); start > end {
		return "", nil
	}
	return strings.Clone(s[start : end+1]), nil
}

// SetRange overwrites the string at key from offset on, and returns the new length. It pads a short or missing string
// with zero bytes, and keeps the TTL. An empty value changes and creates nothing. A negative offset is ErrInvalid, and
// an end beyond 512 MiB is ErrTooLarge.
func (c Commands) SetRange(key string, offset int64, value string) (n int64, err error) {
	if offset < 0 {
		return 0, fmt.Errorf("%w: offset %d is negative", errs.ErrInvalid, offset)
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if value == "" {
		old, err := viewOr(&k, "")
		return int64(len(old)), err
	}
	return writeString(&k, offset, value, "setrange")
}
