// Package dict is what large hashes and sets have in common: a table of names and values, and random samples.
package dict

import (
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/seawall/seawall/expire/due"
	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/table"
)

// One seed serves the process, so that a cursor stays good when its collection is replaced by a copy.
var seed = table.NewSeed()

// Hash returns the hash of a name.
func Hash(name string) uint64 { return seed.String(name) }

// A block is the first byte of one allocation without pointers:
//
//	lent bit, name's length: 1 byte | value's: 1 byte                    | name | value
//	lent bit, 0x7f                  | name's: 4 bytes | value's: 4 bytes | name | value
//
// The value may be overwritten until the block is lent, and from then on nothing changes.
// Strings that point into a block keep it alive. An empty one must not point at its end, which is the next object.
type block byte

const (
	lentBit     = 0x80
	longMark    = 0x7f
	shortHeader = 2
	longHeader  = 9
	// The allocator puts smaller objects together, and frees them only together.
	minBlock = 16
)

func isLong(name, value string) bool { return len(name) >= longMark || len(value) > math.MaxUint8 }

func blockSize(name, value string) int {
	header := shortHeader
	if isLong(name, value) {
		header = longHeader
	}
	return max(minBlock, header+len(name)+len(value))
}

func newBlock(name, value string) *block {
	b := make([]byte, 0, heap.Round(blockSize(name, value))) // overwrite may fill all of that
	if !isLong(name, value) {
		b = append(b, byte(len(name)), byte(len(value)))
	} else {
		b = binary.LittleEndian.AppendUint32(append(b, longMark), uint32(len(name)))
		b = binary.LittleEndian.AppendUint32(b, uint32(len(value)))
	}
	b = append(append(b, name...), value...)
	return (*block)(&b[0])
}

// pair returns views, of which the name is valid for good.
func (b *block) pair() (name, value string) {
	head := unsafe.Slice((*byte)(b), longHeader)
	start, nameLen, valueLen := shortHeader, int(head[0]&^lentBit), int(head[1])
	if nameLen == longMark {
		start, nameLen, valueLen = longHeader, int(binary.LittleEndian.Uint32(head[1:])), int(binary.LittleEndian.Uint32(head[5:]))
	}
	// Slicing a string to nothing does not move its pointer.
	all := unsafe.String((*byte)(b), start+nameLen+valueLen)
	return all[start : start+nameLen], all[start+nameLen:]
}

// overwrite puts value in the place of old, and reports whether it could: not if it needs a block of another size.
func (b *block) overwrite(name, old, value string) bool {
	size := blockSize(name, value)
	if isLong(name, old) || isLong(name, value) || heap.Round(size) != heap.Round(blockSize(name, old)) {
		return false
	}
	all := unsafe.Slice((*byte)(b), size)
	all[1] = byte(copy(all[shortHeader+len(name):], value))
	return true
}

func (b *block) name() string {
	name, _ := b.pair()
	return name
}

type untimed struct{}

func (untimed) Hash(b *block) uint64 { return Hash(b.name()) }
func (untimed) Due(*block) int64     { return due.Never }

// Dict maps names to values. It copies the strings it is given, and those it gives are valid for good, except
// for View's.
type Dict struct {
	table  table.Table[block]
	blocks int64 // their bytes on the heap
	used   int64 // of those, the ones that are filled
	shared bool  // see Share

	frozen  atomic.Bool // the walk of a Freeze may be reading the blocks, so none is overwritten
	lending sync.Mutex  // keeps that walk from the first byte of a block that is being lent
}

// lend makes every view of the block valid for good.
func (d *Dict) lend(b *block) *block {
	if *b&lentBit == 0 { // a block that is only read stays clean in every processor's cache
		d.setLent(b)
	}
	return b
}

func (d *Dict) writable(b *block) bool { return *b&lentBit == 0 && !d.frozen.Load() }

func (d *Dict) setLent(b *block) {
	if d.frozen.Load() {
		d.lending.Lock()
		defer d.lending.Unlock()
	}
	*b |= lentBit
}

// New returns an empty Dict.
func New() *Dict {
	d := new(Dict)
	d.table.Init(untimed{})
	return d
}

// Presize readies a new Dict for n names.
func (d *Dict) Presize(n int) { d.table.Presize(n) }

// Len returns the number of names.
func (d *Dict) Len() int { return d.table.Len() }

// Size returns the heap that the Dict holds.
func (d *Dict) Size() int64 {
	const fixed = 144 // the Dict and its table's directory
	return fixed + d.table.Bytes() + d.blocks
}

// Bytes returns what the names and values take, with at least a byte for the length of each.
func (d *Dict) Bytes() int64 { return d.used }

// charge counts a block in or out.
func (d *Dict) charge(name, value string, sign int64) {
	size := blockSize(name, value)
	d.blocks += sign * int64(heap.Round(size))
	d.used += sign * int64(size)
}

func (d *Dict) find(hash uint64, name string) (b *block, value string) {
	if b = d.table.First(hash); b == nil {
		return nil, ""
	}
	if found, value := b.pair(); found == name {
		return b, value
	}
	if b = d.table.Find(hash, func(b *block) bool { return b.name() == name }); b != nil {
		_, value = b.pair()
	}
	return b, value
}

// View returns the value of name, valid until the next Put. Unlike Get, it costs that Put nothing.
func (d *Dict) View(name string) (value string, found bool) {
	b, value := d.find(Hash(name), name)
	return value, b != nil
}

// Get returns the value of name.
func (d *Dict) Get(name string) (value string, found bool) {
	b, value := d.find(Hash(name), name)
	if b != nil {
		d.lend(b)
	}
	return value, b != nil
}

// Put gives name a value, and reports whether the name is new.
func (d *Dict) Put(name, value string) (added bool) { return d.put(name, value, due.Never) }

func (d *Dict) put(name, value string, deadline int64) (added bool) {
	hash := Hash(name)
	b, old := d.find(hash, name)
	switch {
	case b == nil:
		d.charge(name, value, 1)
		d.table.Insert(hash, newBlock(name, value), deadline)
		return true
	case len(old) == len(value) && d.writable(b):
		copy(unsafe.Slice(unsafe.StringData(old), len(old)), value)
	default:
		d.charge(name, old, -1)
		d.charge(name, value, 1)
		if was := b; !d.writable(b) || !b.overwrite(name, old, value) {
			b = newBlock(name, value)
			d.table.Replace(hash, was, b)
		}
	}
	if deadline != due.Never {
		d.table.Hasten(hash, b, deadline)
	}
	return false
}

// Delete removes name, and returns the value it had.
func (d *Dict) Delete(name string) (old string, found bool) {
	hash := Hash(name)
	b, old := d.find(hash, name)
	if b != nil {
		d.table.Remove(hash, b)
		d.charge(name, old, -1)
	}
	return old, b != nil
}

// All yields every name and value. The Dict must not change meanwhile.
func (d *Dict) All(yield func(name, value string) bool) {
	const cachedBytes = 64 << 10
	if d.blocks <= cachedBytes {
		for b := range d.table.All {
			if !yield(d.lend(b).pair()) {
				return
			}
		}
		return
	}
	// So many blocks are seldom in the processor's cache. Fetching some ahead overlaps the waits.
	var ahead [16]*block
	n := 0
	for b := range d.table.All {
		prefetch.Write(unsafe.Pointer(b))
		next := &ahead[n%len(ahead)]
		if n++; *next != nil && !yield(d.lend(*next).pair()) {
			return
		}
		*next = b
	}
	for i := range ahead {
		if b := ahead[(n+i)%len(ahead)]; b != nil && !yield(d.lend(b).pair()) {
			return
		}
	}
}

// CursorBits is how many low bits a cursor of Scan can fill.
const CursorBits = table.CursorBits

// Scan visits about count names and returns the next cursor. A walk begins and ends with 0, and a name that is there
// throughout comes exactly once.
func (d *Dict) Scan(cursor uint64, count int, visit func(name, value string)) uint64 {
	batch := make([]*block, 0, 16)
	for {
		batch, cursor = d.table.Scan(cursor, batch[:0])
		for _, b := range batch {
			visit(d.lend(b).pair())
		}
		if count -= max(1, len(batch)); count <= 0 || cursor == 0 {
			return cursor
		}
	}
}
