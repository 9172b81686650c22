// Package zset is the sorted set: members in the order of their scores, and of their bytes where scores are equal.
//
// A small one is packed in that order, with at most 128 members:
//
//	member | score | member | score | ...
//
// A packed score is its IEEE 754 bits, big-endian, without trailing zero bytes, so a small whole number takes two or
// three. As in Redis, the packed form holds -0 as 0 and the large form keeps it. No score is ever NaN.
//
// A large one is a B+tree with counts beside a hash table. Its changes are:
//
//	0 set     A: member, N: the score's bits
//	1 remove  A: member
//
// Members that this package gives out are views, valid until the next edit. Lend makes them valid for good.
package zset

import (
	"math"
	"strings"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/dict"
)

// Overhead is about how many bytes a member of a large set takes beyond its own.
const Overhead = 56

// ZSet is a sorted set in either form. Ranks count from 0 at the lowest member.
type ZSet struct{ cell *cell.Cell }

// Of returns the sorted set that c holds.
func Of(c *cell.Cell) ZSet { return ZSet{c} }

// large returns nil for a packed set.
func (z ZSet) large() *large {
	l, _ := z.cell.Large.(*large)
	return l
}

func (z ZSet) small() small { return small{&z.cell.Packed} }

// Len returns the number of members.
func (z ZSet) Len() int {
	if l := z.large(); l != nil {
		return l.members.Len()
	}
	return z.cell.Packed.Len() / 2
}

// Slot is what Find learned of a member. It is valid until the next edit.
type Slot struct {
	Score float64
	Found bool

	entry *entry
	place uint64 // the member's hash if the set is large, and else its offset
}

// Holds reports whether the member is there with this score.
func (s Slot) Holds(score float64) bool { return s.Found && s.Score == score }

// Find looks a member up, so that a Put that depends on its score need not do so again.
func (z ZSet) Find(member string) Slot {
	if l := z.large(); l != nil {
		return l.find(dict.Hash(member), member)
	}
	return z.small().find(member)
}

// FindFor is Approach and then Find, and lets their waits for memory overlap.
func (z ZSet) FindFor(member string, score float64) Slot {
	l := z.large()
	if l == nil {
		return z.small().find(member)
	}
	hash := dict.Hash(member)
	if l.order.bytes > cachedBytes {
		l.members.Prefetch(hash)
		l.order.prefetch(score)
	}
	return l.find(hash, member)
}

// Approach starts fetching the place of a score that is about to be Put, so that the wait overlaps with others.
func (z ZSet) Approach(score float64) {
	if l := z.large(); l != nil {
		l.order.prefetch(score)
	}
}

// Score returns a member's score.
func (z ZSet) Score(member string) (float64, bool) {
	slot := z.Find(member)
	return slot.Score, slot.Found
}

// Set adds a member or changes its score, which must not be NaN.
func (z ZSet) Set(member string, score float64) { z.Put(z.Find(member), member, score) }

// Put is Set for a member that Find has just looked up.
func (z ZSet) Put(slot Slot, member string, score float64) {
	if l := z.large(); l != nil {
		l.put(z.cell.Rec, slot, member, score)
	} else if !z.small().put(slot, member, score) {
		z.enlarge()
		z.Set(member, score)
	}
}

// Expect is told that n members may be added. As in Redis, too many to pack go straight to the large form.
func (z ZSet) Expect(n int) {
	if n > MaxPacked && z.large() == nil {
		z.enlarge()
	}
}

func (z ZSet) enlarge() {
	l := newLarge()
	for member, score := range z.All {
		l.add(dict.Hash(member), newEntry(member, score))
	}
	z.cell.Large = l
}

// Remove takes a member out, and reports whether it was there.
func (z ZSet) Remove(member string) bool {
	slot := z.Find(member)
	if !slot.Found {
		return false
	}
	if l := z.large(); l != nil {
		l.remove(z.cell.Rec, slot)
	} else {
		z.cell.Packed.Splice(int(slot.place), 2)
	}
	return true
}

// RemoveRanks takes out the members whose ranks are in [from, to), which must exist.
func (z ZSet) RemoveRanks(from, to int) {
	if l := z.large(); l != nil {
		l.removeRanks(z.cell.Rec, from, to)
	} else if from < to {
		z.cell.Packed.Splice(z.cell.Packed.Skip(0, 2*from), 2*(to-from))
	}
}

// Rank returns a member's rank and score.
func (z ZSet) Rank(member string) (rank int, score float64, found bool) {
	l := z.large()
	if l == nil {
		return z.small().rank(member)
	}
	slot := l.find(dict.Hash(member), member)
	if slot.Found {
		rank = l.order.rank(slot.entry)
	}
	return rank, slot.Score, slot.Found
}

// CountThrough returns how many members do not come after this one, which need not be in the set.
func (z ZSet) CountThrough(member string, score float64) int {
	if l := z.large(); l != nil {
		return l.order.count(func(n *node) int { return n.through(member, score) })
	}
	return z.small().count(func(m string, s float64) bool { return !before(member, score, m, s) })
}

// CountBelow returns how many members have a lower score, or with orEqual one that is not higher.
func (z ZSet) CountBelow(score float64, orEqual bool) int {
	if orEqual {
		if math.IsInf(score, 1) {
			return z.Len()
		}
		score = math.Nextafter(score, math.Inf(1))
	}
	if l := z.large(); l != nil {
		return l.order.count(func(n *node) int { return n.below(score) })
	}
	return z.small().count(func(_ string, s float64) bool { return s < score })
}

// CountBelowMember is CountBelow by the members' bytes. It has a meaning only if all scores are equal.
func (z ZSet) CountBelowMember(member string, orEqual bool) int {
	below := func(m string) bool { return m < member || orEqual && m == member }
	if l := z.large(); l != nil {
		return l.order.count(func(n *node) int { return n.leading(below) })
	}
	return z.small().count(func(m string, _ float64) bool { return below(m) })
}

// Walk yields the members whose ranks are in [from, to), which must exist, from either end.
func (z ZSet) Walk(from, to int, reverse bool, yield func(member string, score float64) bool) {
	switch l := z.large(); {
	case from >= to:
	case l == nil:
		z.small().walk(from, to, reverse, yield)
	case reverse:
		l.order.descend(to-1, to-from, yield)
	default:
		l.order.ascend(from, to-from, yield)
	}
}

// All yields every member in order.
func (z ZSet) All(yield func(member string, score float64) bool) { z.Walk(0, z.Len(), false, yield) }

// Scan visits about count members and returns the next cursor, or 0 at the end. A packed set comes whole.
func (z ZSet) Scan(cursor uint64, count int, visit func(member string, score float64)) uint64 {
	if l := z.large(); l != nil {
		return l.scan(cursor, count, visit)
	}
	for member, score := range z.All {
		visit(member, score)
	}
	return 0
}

// Lend makes the members given out so far, and until the next edit, valid for good.
func (z ZSet) Lend() { z.cell.Packed.Lend() }

// Detach returns a member that stays valid through an edit, for less than Lend would add to that edit.
func (z ZSet) Detach(member string) string {
	if z.large() != nil {
		return member
	}
	return strings.Clone(member)
}

// before is the order of a sorted set.
func before(a string, aScore float64, b string, bScore float64) bool {
	return aScore < bScore || aScore == bScore && a < b
}
