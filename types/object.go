package types

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/set"
)

// ObjectEncoding returns Redis's name for the form that the value at key has, such as "listpack" for a small hash and
// "hashtable" for a large one. It returns ErrNotFound if the key is missing, and does not count as a use of it.
func (c Commands) ObjectEncoding(key string) (name string, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Peek); err != nil {
		return "", err
	}
	defer k.Close(&err)
	switch kind, in := k.Kind(), k.Collection(); {
	case kind == cell.None:
		return "", errs.ErrNotFound
	case in.Large != nil:
		return [...]string{
			cell.String: "raw", cell.Hash: "hashtable", cell.List: "quicklist",
			cell.Set: "hashtable", cell.SortedSet: "skiplist", cell.Stream: "stream",
		}[kind], nil
	case kind == cell.String:
		s, err := k.View()
		return stringEncoding(s), err
	case kind == cell.Set && set.Of(&in).PackedAsInts():
		return "intset", nil
	}
	return "listpack", nil
}

func stringEncoding(s string) string {
	const longestEmbedded = 44
	if _, err := num.ParseInt(s); err == nil {
		return "int"
	} else if len(s) <= longestEmbedded {
		return "embstr"
	}
	return "raw"
}
