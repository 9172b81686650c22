package set

import "github.com/seawall/seawall/internal/cell"

// Clone implements cell.Cloner. The two sets share their buckets, which are lent, until each is written.
func (l *large) Clone() cell.Large {
	for i := range l.short.count {
		list := l.short.open(i)
		list.Lend()
	}
	clone := &large{short: l.short, apart: l.apart.Clone()}
	clone.short.pages = make([]*page, len(l.short.pages))
	for i, p := range l.short.pages {
		clone.short.pages[i] = new(*p)
	}
	return clone
}
