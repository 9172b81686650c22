package hash

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/packed"
)

// Clone implements cell.Cloner.
func (l *large) Clone() cell.Large {
	return &large{fields: l.fields.Clone(), deadlines: l.deadlines.Clone()}
}

// Fill makes an empty cell hold fields and values, given by turns. No field may come twice.
func Fill(c *cell.Cell, pairs []string) {
	if len(pairs) <= 2*MaxPacked && packed.Cost(pairs...) <= packed.MaxBytes {
		c.Packed.Splice(0, 0, pairs...)
		return
	}
	l := newLarge()
	l.fields.Presize(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		l.fields.Put(pairs[i], pairs[i+1])
	}
	c.Large = l
}
