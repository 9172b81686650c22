package dict

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/seawall/seawall/internal/prefetch"
)

// Freeze returns views of the names and values of this moment, for one walk that may run beside any other call. Unlike
// Clone it visits no block. Of one Dict, only the last Freeze may be walked, unless it is shared.
func (d *Dict) Freeze() iter.Seq2[string, string] {
	blocks := slices.AppendSeq(make([]*block, 0, d.Len()), d.table.All)
	d.frozen.Store(true)
	return func(yield func(name, value string) bool) {
		defer d.frozen.Store(false)
		var pairs [64]struct{ name, value string }
		for batch := range slices.Chunk(blocks, len(pairs)) {
			for _, b := range batch {
				prefetch.Write(unsafe.Pointer(b))
			}
			d.lending.Lock()
			for i, b := range batch {
				pairs[i].name, pairs[i].value = b.pair()
			}
			d.lending.Unlock()
			for _, p := range pairs[:len(batch)] {
				if !yield(p.name, p.value) {
					return
				}
			}
		}
	}
}

// Freeze is Dict.Freeze for the deadlines.
func (d *Deadlines) Freeze() iter.Seq2[string, int64] {
	if d.names == nil {
		return func(func(string, int64) bool) {}
	}
	all := d.names.Freeze()
	return func(yield func(string, int64) bool) {
		all(func(name, value string) bool { return yield(name, decode(value, true)) })
	}
}
