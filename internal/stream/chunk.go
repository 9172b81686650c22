package stream

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
	"github.com/seawall/seawall/internal/prefetch"
)

// A chunk is full where a node of Redis is by default.
const (
	maxSlots  = 100
	maxWeight = 4096
)

// A chunk is a run of entries with rising IDs, of which at least one is live. Bytes of data never change once written,
// so readers and inverses can keep views of them.
type chunk struct {
	data       []byte
	base, last ID    // of the first and last slot, live or not
	live       mask  // which slots have not been deleted
	weight     int32 // see weight.go
	slots      int16
	borrowed   bool // the room after data is another stream's
}

// A mask has a bit for each slot.
type mask [2]uint64

func (m *mask) has(slot int) bool { return m[slot>>6&1]>>(slot&63)&1 != 0 }
func (m *mask) flip(slot int)     { m[slot>>6&1] ^= 1 << (slot & 63) }
func (m *mask) count() int64      { return int64(bits.OnesCount64(m[0]) + bits.OnesCount64(m[1])) }
func (m *mask) encode() string    { return ID{m[0], m[1]}.encode() }

// start returns the first slot that is set.
func (m *mask) start() int {
	if m[0] != 0 {
		return bits.TrailingZeros64(m[0])
	}
	return 64 + bits.TrailingZeros64(m[1])
}

// end returns the slot after the last that is set.
func (m *mask) end() int {
	if m[1] != 0 {
		return 64 + bits.Len64(m[1])
	}
	return bits.Len64(m[0])
}

func (m *mask) clearFirst() {
	if m[0] != 0 {
		m[0] &= m[0] - 1
	} else {
		m[1] &= m[1] - 1
	}
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (c *chunk) size() int64 { return sizeOf[chunk](1) + int64(cap(c.data)) }

// uvarint decodes the number that s begins with. It returns an empty rest if there is none.
func uvarint(s string) (n uint64, rest string) {
	for i := range len(s) {
		if n |= uint64(s[i]&0x7f) << (7 * uint(i) & 63); s[i] < 0x80 {
			return n, s[i+1:]
		}
	}
	return 1<<64 - 1, ""
}

func uvarintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

// cutString decodes the string that s begins with. s must be well formed.
func cutString(s string) (first, rest string) {
	n, s := uvarint(s)
	return s[:n], s[n:]
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// A slot is one entry of a chunk.
type slot struct {
	id     ID
	body   string
	shared bool // the body has only values; the names are those of the first slot
}

// cutHead decodes the numbers that a slot begins with.
func cutHead(s string) (head uint64, delta ID, rest string) {
	head, s = uvarint(s)
	delta.Ms, s = uvarint(s)
	delta.Seq, s = uvarint(s)
	return head, delta, s
}

// delta returns how a slot records an ID of at least the base. Deltas are in the order of their IDs.
func (c *chunk) delta(id ID) ID {
	if id.Ms -= c.base.Ms; id.Ms == 0 {
		id.Seq -= c.base.Seq
	}
	return id
}

// cutSlot decodes the slot that s begins with. Its body is empty if s is malformed.
func cutSlot(base ID, s string) (sl slot, rest string) {
	head, delta, s := cutHead(s)
	if delta.Ms == 0 {
		delta.Seq += base.Seq
	}
	if head>>1 > uint64(len(s)) {
		return slot{}, ""
	}
	return slot{ID{base.Ms + delta.Ms, delta.Seq}, s[:head>>1], head&1 != 0}, s[head>>1:]
}

// firstBody returns the names and values of the first slot.
func (c *chunk) firstBody() string {
	const deltas = 2 // both are zero
	head, rest := uvarint(view(c.data))
	return rest[deltas:][:head>>1]
}

// appendFields appends the names and values of one of c's slots.
func (c *chunk) appendFields(fields []string, sl slot) []string {
	var names, name, value string
	if sl.shared {
		names = c.firstBody()
	}
	for body := sl.body; body != ""; {
		if sl.shared {
			name, names = cutString(names)
			_, names = cutString(names)
		} else {
			name, body = cutString(body)
		}
		value, body = cutString(body)
		fields = append(fields, name, value)
	}
	return fields
}

// seek returns the number of the first slot whose ID is at least id, and the data from there on. It notes in
// ends, unless that is nil, where each slot before that one ends.
func (c *chunk) seek(id ID, ends *[maxSlots]uint32) (i int, data string) {
	if data = view(c.data); !c.base.Less(id) {
		return 0, data
	}
	c.prefetch(id)
	at := 0
	for want := c.delta(id); at < len(data); i++ {
		// A slot has at least four bytes, and its numbers mostly take one each.
		head, delta, body := uint64(data[at]), ID{uint64(data[at+1]), uint64(data[at+2])}, at+3
		if head|delta.Ms|delta.Seq >= 0x80 {
			var rest string
			head, delta, rest = cutHead(data[at:])
			body = len(data) - len(rest)
		}
		if !delta.Less(want) {
			break
		}
		if at = body + int(head>>1); ends != nil {
			ends[i] = uint32(at)
		}
	}
	return i, data[at:]
}

// prefetch starts fetching the data up to about where id is, as each slot that a seek passes says where the next begins.
func (c *chunk) prefetch(id ID) {
	const lineSize, ahead = 64, 256
	n := len(c.data)
	if c.base.Ms < id.Ms && id.Ms < c.last.Ms {
		n = min(n, ahead+int(float64(n)*float64(id.Ms-c.base.Ms)/float64(c.last.Ms-c.base.Ms)))
	}
	for at := 0; at < min(n, maxWeight); at += lineSize {
		prefetch.Write(unsafe.Pointer(&c.data[at]))
	}
}

// idAt returns the ID of a slot.
func (c *chunk) idAt(i int) ID {
	if i == int(c.slots)-1 {
		return c.last
	}
	sl, data := cutSlot(c.base, view(c.data))
	for range i {
		sl, data = cutSlot(c.base, data)
	}
	return sl.id
}

func (c *chunk) hasNames(fields []string) bool {
	names := c.firstBody()
	for i := 0; i < len(fields); i += 2 {
		if names == "" {
			return false
		}
		name, rest := cutString(names)
		if name != fields[i] {
			return false
		}
		_, names = cutString(rest)
	}
	return names == ""
}

// push adds a live slot. room is the capacity to aim for if the data must grow.
func (c *chunk) push(id ID, fields []string, room int) {
	shared := c.slots > 0 && c.hasNames(fields)
	c.weight += int32(c.weigh(id, fields, shared))
	from := 0 // with shared names, only every other string is written
	if shared {
		from = 1
	}
	body := 0
	for i := from; i < len(fields); i += 1 + from {
		body += uvarintSize(len(fields[i])) + len(fields[i])
	}
	delta := c.delta(id)
	var buffer [3 * binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(buffer[:0], uint64(body)<<1|uint64(from))
	head = binary.AppendUvarint(binary.AppendUvarint(head, delta.Ms), delta.Seq)
	if need := len(c.data) + len(head) + body; need > cap(c.data) || c.borrowed {
		c.reallocate(max(need, min(max(room, need+len(c.data)/2), maxWeight)))
	}
	c.data = append(c.data, head...)
	for i := from; i < len(fields); i += 1 + from {
		c.data = appendString(c.data, fields[i])
	}
	c.live.flip(int(c.slots))
	c.last = id
	c.slots++
}

func (c *chunk) reallocate(capacity int) {
	c.data, c.borrowed = append(make([]byte, 0, heap.Round(capacity)), c.data...), false
}

// countStrings returns how many strings s is made of, or 0 if it is malformed.
func countStrings(s string) (count int) {
	for ; s != ""; count++ {
		n, rest := uvarint(s)
		if n > uint64(len(rest)) {
			return 0
		}
		s = rest[n:]
	}
	return count
}

// parseChunk checks data and copies it into a chunk in which every slot is live. It returns nil if it is malformed.
func parseChunk(base ID, data string) *chunk {
	c := &chunk{base: base}
	var fields []string
	for names, size := 0, len(data); data != ""; {
		var sl slot
		sl, data = cutSlot(base, data)
		n := countStrings(sl.body)
		if c.slots == 0 && sl.id == base && !sl.shared {
			names = n / 2
		}
		if names == 0 || n == 0 || sl.shared && n != names || !sl.shared && n%2 != 0 {
			return nil
		}
		if fields = c.appendFields(fields[:0], sl); !c.last.Less(sl.id) || c.slots > 0 && !c.accepts(fields) {
			return nil
		}
		c.push(sl.id, fields, size)
	}
	if c.slots == 0 {
		return nil
	}
	return c
}
