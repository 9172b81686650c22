package zset

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
)

// Clone implements cell.Cloner. Entries cannot be shared, as their scores change in place.
func (l *large) Clone() cell.Large {
	clone := newLarge()
	if n := l.members.Len(); n > 0 {
		clone.members.Presize(n)
		l.order.ascend(0, n, func(member string, score float64) bool {
			clone.add(dict.Hash(member), member, score)
			return true
		})
	}
	return clone
}
