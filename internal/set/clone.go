package set

import "github.com/seawall/seawall/internal/cell"

// Clone implements cell.Cloner. The two sets share their blocks, which are lent, until each is written.
func (l *large) Clone() cell.Large {
	clone := &large{short: l.short, apart: l.apart.Clone()}
	clone.short.pages = make([]*page, len(l.short.pages))
	for i, p := range l.short.pages {
		clone.short.pages[i] = new(*p)
	}
	for i := range l.short.count {
		for g := clone.short.at(i); g != nil; g = g.more {
			if g.block != nil {
				g.lend()
			}
			if g.more != nil {
				g.more = new(*g.more)
			}
		}
	}
	return clone
}
