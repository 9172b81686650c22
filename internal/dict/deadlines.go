package dict

import (
	"encoding/binary"

	"github.com/seawall/seawall/expire/due"
)

// Deadlines maps names to times, and finds those that have come without looking at the rest. The zero value is empty,
// and holds no memory while it is.
type Deadlines struct {
	names *Dict // each value is a deadline in eight bytes
	next  int64
}

type timed struct{ untimed }

func (timed) Due(b *block) int64 {
	_, value := b.pair()
	return decode(value, true)
}

func decode(value string, found bool) int64 {
	if !found {
		return due.Never
	}
	return int64(binary.LittleEndian.Uint64([]byte(value)))
}

// Size returns the heap that d holds.
func (d *Deadlines) Size() int64 {
	if d.names == nil {
		return 0
	}
	return d.names.Size()
}

// Next returns a time before which no deadline comes, or due.Never.
func (d *Deadlines) Next() int64 {
	if d.names == nil {
		return due.Never
	}
	return d.next
}

// Get returns the deadline of name, or due.Never.
func (d *Deadlines) Get(name string) int64 {
	if d.names == nil {
		return due.Never
	}
	return decode(d.names.View(name))
}

// Put gives name a deadline, which may be due.Never, and returns the one it had.
func (d *Deadlines) Put(name string, deadline int64) (old int64) {
	if deadline == due.Never {
		return d.remove(name)
	}
	if d.names == nil {
		d.names, d.next = new(Dict), deadline
		d.names.table.Init(timed{})
	}
	d.next = min(d.next, deadline)
	var value [8]byte
	binary.LittleEndian.PutUint64(value[:], uint64(deadline))
	old = d.Get(name)
	d.names.put(name, string(value[:]), deadline)
	return old
}

func (d *Deadlines) remove(name string) (old int64) {
	if d.names == nil {
		return due.Never
	}
	if old = decode(d.names.Delete(name)); d.names.Len() == 0 {
		d.names = nil
	}
	return old
}

// Drain calls remove for each name whose deadline is at or before now, and remove must take that deadline away. Next is
// then after now.
func (d *Deadlines) Drain(now int64, remove func(name string)) {
	var batch []*block
	for d.names != nil && d.next <= now {
		batch, d.next = d.names.table.TakeDue(now, batch[:0])
		for _, b := range batch {
			remove(b.name())
		}
	}
}
