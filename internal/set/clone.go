package set

import (
	"iter"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/change"
)

// Clone implements cell.Cloner. The two sets share their blocks, which are lent, until each is written.
func (l *large) Clone() cell.Large {
	clone := &large{short: l.short.copyIndex(), apart: l.apart.Clone()}
	for i := range l.short.count {
		l.short.at(i).lendAll()
	}
	return clone
}

// copyIndex returns a table with groups of its own, and the same blocks.
func (b *buckets) copyIndex() buckets {
	clone := *b
	clone.pages = make([]*page, len(b.pages))
	for i, p := range b.pages {
		twin := new(*p)
		for j := range twin {
			for g := &twin[j]; g.more != nil; g = g.more {
				g.more = new(*g.more)
			}
		}
		clone.pages[i] = twin
	}
	return clone
}

// Freeze implements cell.Freezer. Unlike Clone it visits no block, and its walk never reads the byte that lend writes.
func (l *large) Freeze() iter.Seq[change.Change] {
	short, apart := l.short.copyIndex(), l.apart.Freeze()
	l.frozen.Store(true)
	return func(yield func(change.Change) bool) {
		defer l.frozen.Store(false)
		var members []string
		for i := range short.count {
			members = short.at(i).views(members[:0])
			for _, member := range members {
				if !yield(change.Change{Op: opAdd, A: member}) {
					return
				}
			}
		}
		apart(func(member, _ string) bool { return yield(change.Change{Op: opAdd, A: member}) })
	}
}
