package disk

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/persist"
)

// Restore replays into state what [Backup] wrote, or a directory's snapshot file, and reads r to its end. A damaged or
// truncated stream is a [persist.DamageError], after which state holds a part of it.
func Restore(r io.Reader, state State) error {
	s := snapshotReader{file: "backup", apply: state.Apply, workers: parallelism(), damaged: refuse}
	return failed("restoring", state.Load(func() error { return s.read(r) }))
}

// parallelism is capped so that the payloads in flight take little memory.
func parallelism() int { return min(runtime.GOMAXPROCS(0), 16) }

func refuse(damage *persist.DamageError) error { return damage }

// A snapshotReader verifies blocks in the calling goroutine, and decompresses and applies payloads in others.
type snapshotReader struct {
	file     string
	apply    sink
	workers  int                              // with one, payloads are applied in order
	damaged  func(*persist.DamageError) error // nil means to skip it; called concurrently
	progress func(offset int64)               // optional

	header         header
	intact         bool // whether header is
	payloads, size atomic.Int64

	in     *bufio.Reader
	offset int64
}

// A job is the blocks of one payload. It keeps its buffers for the next.
type job struct {
	offset, end int64
	packed      []byte
	blocks      []span // of packed
	size        int
	payload     []byte
}

type span struct{ from, to, size int }

func (s *snapshotReader) damage(from, to int64, cause error) error {
	return s.damaged(&persist.DamageError{File: s.file, Offset: from, Length: to - from, Err: cause})
}

func (s *snapshotReader) read(r io.Reader) error {
	s.in = bufio.NewReader(r)
	if err := s.readHeader(); err != nil {
		return err
	}
	free := make(chan *job, s.workers+1)
	for range cap(free) {
		free <- new(job)
	}
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(s.workers)
	var err error
	for more := true; more && ctx.Err() == nil; {
		j := <-free
		if more, err = s.readPayload(j); more {
			group.Go(func() error {
				defer func() { free <- j }()
				return s.run(j)
			})
		}
		if s.progress != nil {
			s.progress(s.offset)
		}
	}
	return cmp.Or(group.Wait(), err)
}

// peek returns the next n bytes, or fewer at the end of the input.
func (s *snapshotReader) peek(n int) ([]byte, error) {
	b, err := s.in.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return b, err
}

// skip passes over bytes that peek returned.
func (s *snapshotReader) skip(n int) {
	n, _ = s.in.Discard(n)
	s.offset += int64(n)
}

func (s *snapshotReader) readHeader() error {
	var start [headerSize + frameHeaderSize]byte
	b, err := s.peek(len(start))
	if err != nil {
		return err
	}
	copy(start[:], b)
	s.skip(min(len(b), headerSize))
	s.header, err = decodeHeader(s.file, snapshotMagic, start[:])
	s.intact = err == nil
	if damage, ok := errors.AsType[*persist.DamageError](err); ok {
		if len(b) < headerSize {
			damage.Err = errTruncated
		}
		_, s.header.salt = impliedSalt(start[headerSize:], headerSize)
		return s.damaged(damage)
	}
	return err
}

// readPayload fills j with the next whole payload, or reports that there is none.
func (s *snapshotReader) readPayload(j *job) (ok bool, err error) {
	for begun := false; ; {
		if !begun {
			*j = job{offset: s.offset, packed: j.packed[:0], blocks: j.blocks[:0], payload: j.payload}
		}
		at := s.offset
		flags, cause, err := s.readBlock(j)
		switch {
		case err != nil:
			return false, err
		case errors.Is(cause, errTruncated):
			return false, s.damage(at, s.offset, cause)
		case cause == nil && flags == endMarker && !begun:
			return false, s.readEnd()
		case cause == nil && (flags == endMarker || begun == (flags&firstBlock != 0)):
			cause = errBlock
		}
		if begun = cause == nil; !begun {
			if err := s.damage(at, s.offset, cause); err != nil {
				return false, err
			}
		} else if flags&lastBlock != 0 {
			j.end = s.offset
			return true, nil
		}
	}
}

func (s *snapshotReader) readEnd() error {
	rest, err := s.peek(1)
	if len(rest) > 0 {
		return s.damage(s.offset, s.offset, errTrailing)
	}
	return err
}

// readBlock adds the next block to j. If it is damaged, it returns the cause and stops at the frame after it.
func (s *snapshotReader) readBlock(j *job) (flags byte, cause, err error) {
	f, cause, err := s.findFrame()
	if cause != nil || err != nil {
		return 0, cause, err
	}
	s.skip(frameHeaderSize)
	from := len(j.packed)
	j.packed = slices.Grow(j.packed, int(f.length))[:from+int(f.length)]
	body := j.packed[from:]
	n, err := io.ReadFull(s.in, body)
	s.offset += int64(n)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return 0, errTruncated, nil
	case err != nil:
		return 0, nil, err
	case !f.matches(body):
		return 0, errChecksum, nil
	case len(body) == 1 && body[0] == endMarker:
		return endMarker, nil, nil
	}
	packed, size, ok := measureBlock(body)
	if !ok || j.size+size < 0 {
		return 0, errBlock, nil
	}
	from += blockHeaderSize
	j.blocks, j.size = append(j.blocks, span{from, from + packed, size}), j.size+size
	return body[0], nil, nil
}

// findFrame stops at the next valid frame header, with a cause if that is not where it began. It gives up after the
// length of a block, so that an endless stream of garbage is an error too.
func (s *snapshotReader) findFrame() (f frame, cause, err error) {
	for range maxBlockBody {
		b, err := s.peek(frameHeaderSize)
		if len(b) < frameHeaderSize {
			return f, cmp.Or(cause, errTruncated), err
		}
		if f, ok := decodeFrame(b, s.header.salt, s.offset); ok && f.length <= maxBlockBody {
			return f, cause, nil
		}
		cause = errChecksum
		s.skip(1)
	}
	return f, cause, nil
}

func measureBlock(body []byte) (packed, size int, ok bool) {
	if len(body) < blockHeaderSize || body[0] > firstBlock|lastBlock {
		return 0, 0, false
	}
	data := body[blockHeaderSize:]
	if packed = int(le.Uint32(body[1:])); packed < 0 || packed > len(data) {
		return 0, 0, false
	}
	size, err := s2.DecodedLen(data[:packed])
	return packed, size, err == nil && size <= maxBlock && size/maxExpansion <= len(data)
}

func (s *snapshotReader) run(j *job) error {
	j.payload = slices.Grow(j.payload[:0], j.size)[:j.size]
	rest := j.payload
	for _, b := range j.blocks {
		if _, err := s2.Decode(rest[:b.size:b.size], j.packed[b.from:b.to]); err != nil {
			return s.damage(j.offset, j.end, errBlock)
		}
		rest = rest[b.size:]
	}
	if err := s.apply(j.payload); err != nil {
		return s.damage(j.offset, j.end, unusable(err))
	}
	s.payloads.Add(1)
	s.size.Add(int64(j.size))
	return nil
}

func unusable(err error) error { return fmt.Errorf("cannot replay: %w", err) }
