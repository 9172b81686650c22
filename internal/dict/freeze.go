package dict

import (
	"iter"
	"unsafe"

	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/table"
)

// batchLen blocks are fetched together, so that the waits for them overlap.
const batchLen = 64

// Freeze returns views of the names and values of this moment, for one walk that may run beside any other call. Unlike
// Clone it visits no block. Of one Dict, only the last Freeze may be walked, unless it is shared. A nil Dict
// has no names.
func (d *Dict) Freeze() iter.Seq2[string, string] {
	if d == nil {
		return func(func(name, value string) bool) {}
	}
	var index table.Table[block]
	d.table.CloneTo(&index)
	d.frozen.Store(true)
	return func(yield func(name, value string) bool) {
		defer d.frozen.Store(false)
		batch := make([]*block, 0, batchLen)
		for b := range index.All {
			prefetch.Write(unsafe.Pointer(b))
			if batch = append(batch, b); len(batch) == batchLen {
				if !d.yieldFrozen(batch, yield) {
					return
				}
				batch = batch[:0]
			}
		}
		d.yieldFrozen(batch, yield)
	}
}

// yieldFrozen reports whether yield wants more. It does not keep a reader waiting for yield.
func (d *Dict) yieldFrozen(batch []*block, yield func(name, value string) bool) bool {
	var pairs [batchLen]struct{ name, value string }
	d.lending.Lock()
	for i, b := range batch {
		pairs[i].name, pairs[i].value = b.pair()
	}
	d.lending.Unlock()
	for _, p := range pairs[:len(batch)] {
		if !yield(p.name, p.value) {
			return false
		}
	}
	return true
}

// Freeze is Dict.Freeze for the deadlines.
func (d *Deadlines) Freeze() iter.Seq2[string, int64] {
	all := d.names.Freeze()
	return func(yield func(string, int64) bool) {
		all(func(name, value string) bool { return yield(name, decode(value, true)) })
	}
}
