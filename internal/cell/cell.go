// Package cell is where the data structures meet the keyspace, without either knowing the other.
package cell

import (
	"fmt"
	"iter"

	"github.com/seawall/seawall/internal/change"
	"github.com/seawall/seawall/internal/packed"
)

// Kind is the type of a key's value.
type Kind uint8

// The kinds of value.
const (
	None Kind = iota
	String
	Hash
	List
	Set
	SortedSet
	Stream
)

// String returns the name that Redis's TYPE gives.
func (k Kind) String() string {
	return [...]string{"none", "string", "hash", "list", "set", "zset", "stream"}[k]
}

// Cell is a collection for the length of one command. If Large is nil it is in Packed, which is empty for a missing
// key. A structure takes its large form by setting Large, and never goes back.
type Cell struct {
	Packed packed.List
	Large  Large
	// Rec, unless it is nil, must be told of every edit of Large. It is nil for a Large made during this command.
	Rec *change.Recorder
}

// Empty reports whether the key should not exist.
func (c *Cell) Empty() bool {
	if c.Large != nil {
		return c.Large.Empty()
	}
	return c.Packed.Len() == 0
}

// Large is a value that is edited in place.
type Large interface {
	Kind() Kind
	// Size returns the heap that the value holds, at the allocator's size classes, in constant time.
	Size() int64
	// Empty reports whether the key should be deleted. Strings and streams never say so.
	Empty() bool
	// Apply makes a change that a value of this kind recorded or dumped. Changes are also read from files, so one that
	// makes no sense gives an error, never a panic, a broken value or an allocation out of proportion to it.
	Apply(change.Change) error
	// Dump yields the changes that make a Blank value equal to this one. Their strings may be views of the value.
	Dump(yield func(change.Change) bool)
	// Blank returns a new, empty value of the same kind.
	Blank() Large
}

// Expiring is a Large whose parts have deadlines of their own.
type Expiring interface {
	// Due returns a time before which no part expires, or due.Never.
	Due() int64
	// Expire removes the parts whose deadline is at or before now, and reports whether there were any. Due is then after now.
	Expire(rec *change.Recorder, now int64) bool
}

// Cloner is a Large that can copy itself faster than Rebuild does.
type Cloner interface{ Clone() Large }

// Clone returns a copy that shares nothing that changes. It may mark parts of v as shared, so it needs v's lock.
func Clone(v Large) Large {
	if c, ok := v.(Cloner); ok {
		return c.Clone()
	}
	return Rebuild(v)
}

// Freezer is a Large that can keep its Dump for later faster than it can copy itself.
type Freezer interface {
	Freeze() iter.Seq[change.Change]
}

// Freeze returns changes that make a Blank value equal to v as it is now. It needs v's lock, and the result does not.
// That can be walked once, and not after another Freeze of v. Until such a walk ends, edits of v may copy more.
func Freeze(v Large) iter.Seq[change.Change] {
	if f, ok := v.(Freezer); ok {
		return f.Freeze()
	}
	return Clone(v).Dump
}

// Rebuild returns a copy made from a dump.
func Rebuild(v Large) Large {
	clone := v.Blank()
	for c := range v.Dump {
		if err := clone.Apply(c); err != nil {
			panic(fmt.Sprintf("cell: a %s refused its own dump: %v", v.Kind(), err))
		}
	}
	return clone
}
