package disk

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/seawall/seawall/internal/vfs"
)

const (
	baseOffset   = headerSize
	syncedOffset = baseOffset + 16
	framesOffset = syncedOffset + 8

	// maxPayload keeps a segment's offsets, and a frame's zeros, within 31 bits.
	maxPayload = math.MaxInt32 - 8<<20
)

// A segment is a mapped file of the log.
type segment struct {
	header
	path  string
	file  vfs.Segment
	bytes []byte

	extent     // set when it is retired; while it is active, the log has it
	synced int // the bytes before it are durable; belongs to whoever syncs
}

// An extent is how far a segment was written at some moment.
type extent struct {
	used int // the end of the last frame
	last int // its start, or 0
}

// createSegment makes a segment whose name, size and header are durable.
func (f folder) createSegment(number, parent uint64, size int) (*segment, error) {
	s := &segment{header: header{number: number, parent: parent, salt: rand.Uint64()}, path: f.numbered(number, segmentExt)}
	s.used = framesOffset
	var err error
	if s.file, err = f.fs.CreateSegment(s.path, size); err == nil {
		s.bytes = s.file.Bytes()
		if err = s.store(0, s.encode(segmentMagic), nil); err == nil {
			err = s.file.Sync(0, framesOffset)
		}
		if err == nil {
			err = f.fs.SyncDir(f.path)
		}
		if err == nil {
			return s, nil
		}
		_ = s.file.Close()
	}
	_ = f.fs.Remove(s.path) // recovery ignores it if it stays
	return nil, err
}

// markHead records that a segment exists. Losing the mark loses only that knowledge, so it is not synced.
func (f folder) markHead(number, previous uint64) error {
	if previous != 0 {
		return f.fs.Rename(f.numbered(previous, headExt), f.numbered(number, headExt))
	}
	w, err := f.fs.Create(f.numbered(number, headExt))
	if err != nil {
		return err
	}
	return w.Close()
}

// store copies head and then body to the mapping.
func (s *segment) store(offset int, head, body []byte) (err error) {
	defer s.catchFault(debug.SetPanicOnFault(true), &err)
	offset += copy(s.bytes[offset:], head)
	copy(s.bytes[offset:], body)
	return nil
}

// catchFault is deferred around a store, and restores the goroutine's setting. Even reserved room can fault: a
// copy-on-write file system needs more of it, a disk fails, or someone truncates the file.
func (s *segment) catchFault(panicOnFault bool, err *error) {
	debug.SetPanicOnFault(panicOnFault)
	if r := recover(); r != nil {
		if _, fault := r.(interface{ Addr() uintptr }); !fault {
			panic(r)
		}
		*err = fmt.Errorf("write %s: fault in the mapping: the disk is full or failing, or the file was truncated", s.path)
	}
}

// append stores a frame after an extent, and extends that.
func (s *segment) append(e *extent, f frame, payload []byte) error {
	var head [frameHeaderSize]byte
	f.zeros += uint32(blankSectors(payload, e.used+frameHeaderSize))
	f.encode(head[:], s.salt, int64(e.used))
	err := s.store(e.used, head[:], payload)
	if err == nil {
		*e = extent{used: e.used + frameHeaderSize + len(payload), last: e.used}
	}
	return err
}

// begin gives the segment its place in the log. If all before it is durable, the segment says so.
func (s *segment) begin(position uint64, durable bool) error {
	s.position = position
	if err := s.store(baseOffset, encodeBase(position, s.salt), nil); err != nil || !durable {
		return err
	}
	return s.markSynced(framesOffset)
}

func encodeBase(position, salt uint64) []byte {
	b := le.AppendUint64(nil, position)
	return le.AppendUint64(b, xxhash.Sum64(b)^salt)
}

func encodeSynced(offset uint32, salt uint64) []byte {
	b := le.AppendUint32(nil, offset)
	return le.AppendUint32(b, uint32(xxhash.Sum64(b)^salt))
}

// markSynced stores the field as one word, which the death of the process cannot split.
func (s *segment) markSynced(offset int) (err error) {
	defer s.catchFault(debug.SetPanicOnFault(true), &err)
	word := binary.NativeEndian.Uint64(encodeSynced(uint32(offset), s.salt))
	if field := (*uint64)(unsafe.Pointer(&s.bytes[syncedOffset])); bits.UintSize == 64 {
		*field = word // under the race detector, a fault in an atomic store cannot be caught
	} else {
		atomic.StoreUint64(field, word)
	}
	return nil
}

// sync makes an extent durable, and notes that in the header, which goes to the disk in its own time. All earlier
// segments must be durable.
func (s *segment) sync(e extent) error {
	if e.last == 0 || e.used == s.synced {
		return nil
	}
	if err := s.file.Sync(s.synced, e.used); err != nil {
		return err
	}
	s.synced = e.used
	return s.markSynced(e.last)
}

// syncFully is sync, and makes the note in the header durable too.
func (s *segment) syncFully(e extent) error {
	if err := s.sync(e); err != nil || e.last == 0 {
		return err
	}
	return s.file.Sync(0, framesOffset)
}

// release unmaps the segment and gives its unused room back. No data depends on either.
func (f folder) release(s *segment) {
	if s.file.Close() == nil {
		_ = f.fs.Truncate(s.path, int64(s.used))
	}
}
