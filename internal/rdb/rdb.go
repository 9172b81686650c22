// Package rdb reads and writes the payload of Redis's DUMP and RESTORE, which is one value of an RDB file:
//
//	type: 1 byte | value | RDB version: 2 bytes | CRC-64 of all before it: 8 bytes
//
// Fixed-size numbers are little-endian, except in lengths and stream IDs. Encode writes the plainest type for each kind
// of value. Decode also reads the compact ones, and trusts nothing: it builds the value through the structure's own
// methods, and its time and memory follow the payload's size, never a length that the payload claims.
package rdb

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/hash"
)

// Value is a key's value: String if Kind says so, and otherwise Cell.
type Value struct {
	Kind   cell.Kind
	String string
	Cell   cell.Cell
}

// size is seldom less than what the value takes in a payload.
func (v *Value) size() int {
	if v.Kind == cell.Hash {
		return hash.Of(&v.Cell).Bytes()
	}
	if v.Cell.Large != nil && v.Kind != cell.String {
		return int(v.Cell.Large.Size())
	}
	return len(v.String) + v.Cell.Packed.End()
}

const (
	typeString            = 0
	typeList              = 1
	typeSet               = 2
	typeZSetText          = 3
	typeHash              = 4
	typeZSet              = 5
	typeListZiplist       = 10
	typeIntset            = 11
	typeZSetZiplist       = 12
	typeHashZiplist       = 13
	typeQuicklistZiplists = 14
	typeStream1           = 15
	typeHashListpack      = 16
	typeZSetListpack      = 17
	typeQuicklist         = 18
	typeStream2           = 19 // adds the counts that give a group's lag
	typeSetListpack       = 20
	typeStream3           = 21 // adds when a consumer was last active
	typeValkeyHashTTLs    = 22
	typeHashTTLs          = 24
	typeHashListpackTTLs  = 25
	typeStream4           = 26 // adds the state of idempotent producers
	typeStream5           = 27 // adds pending entries that have no owner
)

const (
	versionPlain     = 11 // Redis 7.2, and Valkey before 9
	versionFieldTTLs = 12 // Redis 7.4
	versionNewest    = 14 // Redis 8.8
	versionValkey    = 80 // Valkey 9

	footerSize = 2 + 8
)

// Encode returns the payload of a value.
func Encode(v Value) string {
	w := newWriter(v.size() + 2*footerSize)
	w.value(v)
	if w[0] == typeHashTTLs {
		return w.seal(versionFieldTTLs)
	}
	return w.seal(versionPlain)
}

// newWriter has room for n bytes. Of the ways to allocate, a Builder alone does not zero them first.
func newWriter(n int) writer {
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0) // an empty string need not point anywhere
	return unsafe.Slice(unsafe.StringData(b.String()), b.Cap())[:0]
}

// seal adds the footer. The writer must not be used again.
func (w writer) seal(version uint16) string {
	w = binary.LittleEndian.AppendUint16(w, version)
	return frozen(binary.LittleEndian.AppendUint64(w, checksum(w)))
}

// unseal returns a reader of what comes before the footer, or false if the checksum is wrong.
func unseal(payload string) (*reader, bool) {
	size := len(payload) - footerSize
	bytes := unsafe.Slice(unsafe.StringData(payload), len(payload)) // only read
	if size < 0 || binary.LittleEndian.Uint64(bytes[size+2:]) != checksum(bytes[:size+2]) {
		return nil, false
	}
	return &reader{payload[:size], &decoding{version: binary.LittleEndian.Uint16(bytes[size:]), allowance: maxExpansion * int64(size)}}, true
}

// Decode returns the value in a payload. Its String may be a part of the payload. The error is ErrChecksum or ErrPayload.
func Decode(payload string) (Value, error) {
	r, ok := unseal(payload)
	if !ok || r.version > versionNewest && r.version != versionValkey {
		return Value{}, errs.ErrChecksum
	}
	v := r.value()
	if r.check(r.data == "", "bytes follow the value"); r.err != nil {
		return Value{}, r.err
	}
	return v, nil
}

// frozen returns bytes that nobody else has as a string.
func frozen(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
