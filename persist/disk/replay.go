package disk

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/seawall/seawall/persist"
)

// A storedSegment is a segment as recovery finds it.
type storedSegment struct {
	header   // position is the base
	path     string
	size     int64
	intact   bool // whether header is
	placed   bool // whether the base is
	written  bool // whether a first frame was begun
	afterGap bool

	keep int64  // the bytes of it that belong to the recovered log
	end  uint64 // the position after them
}

// surveyLog reads the headers of the segments after the snapshot.
func (r *recovery) surveyLog() error {
	want, head := r.snapshot.number, r.files.highest(headExt)
	missing := func() error {
		return r.damaged(&persist.DamageError{File: r.numbered(want, segmentExt), Err: errMissing})
	}
	for _, number := range r.files.numbers[segmentExt] {
		if number < want {
			continue
		}
		if number > want {
			if err := missing(); err != nil {
				return err
			}
		}
		s := &storedSegment{path: r.numbered(number, segmentExt), afterGap: number > want}
		if err := r.survey(s, number, number > head && number == r.files.highest(segmentExt)); err != nil {
			return err
		}
		want = number + 1
	}
	if r.report.Segments = len(r.segments); head >= want {
		return missing()
	}
	return nil
}

func (r *recovery) survey(s *storedSegment, number uint64, maybeUnborn bool) (err error) {
	var start [framesOffset + frameHeaderSize]byte
	if s.size, err = r.readStart(s.path, start[:]); err != nil {
		return err
	}
	s.header, err = decodeHeader(s.path, segmentMagic, start[:])
	s.intact, s.written = err == nil, !allZero(start[framesOffset:])
	damage, damaged := errors.AsType[*persist.DamageError](err)
	switch {
	case damaged && maybeUnborn && allZero(start[headerSize:]):
		if data, err := r.load(s, nil); err != nil || allZero(data[min(len(data), headerSize):]) {
			r.unborn = []string{numberedName(number, segmentExt)}
			return err
		}
	case damaged:
		_, s.salt = impliedSalt(start[framesOffset:], framesOffset)
	case err != nil:
		return err
	case s.number != number:
		damage = &persist.DamageError{File: s.path, Err: errForeign}
	default:
		damage = r.surveyFields(s, start[:])
	}
	r.segments = append(r.segments, s)
	if r.report.Bytes += s.size; s.written {
		r.lastWritten = number
	}
	if damage != nil {
		return r.damaged(damage)
	}
	return nil
}

// surveyFields reads the base and the synced offset, which mean nothing in a segment that was never written to.
func (r *recovery) surveyFields(s *storedSegment, start []byte) *persist.DamageError {
	s.position = le.Uint64(start[baseOffset:])
	s.placed = bytes.HasPrefix(start[baseOffset:], encodeBase(s.position, s.salt))
	field := start[syncedOffset:framesOffset]
	synced := le.Uint32(field)
	switch {
	case !s.written && synced <= framesOffset:
	case !s.placed:
		return &persist.DamageError{File: s.path, Offset: baseOffset, Err: errHeader}
	case allZero(field):
	case synced < framesOffset || !bytes.Equal(field, encodeSynced(synced, s.salt)):
		return &persist.DamageError{File: s.path, Offset: syncedOffset, Err: errHeader}
	default:
		r.required = max(r.required, s.position+uint64(synced-framesOffset))
	}
	return nil
}

// load reads a whole segment into buf.
func (r *recovery) load(s *storedSegment, buf []byte) ([]byte, error) {
	if s.size > math.MaxInt32 {
		return nil, &persist.DamageError{File: s.path, Offset: math.MaxInt32, Err: errTrailing}
	}
	buf = slices.Grow(buf[:0], int(s.size))[:s.size]
	return buf, r.read(s.path, func(file *io.SectionReader) error {
		_, err := io.ReadFull(file, buf)
		return err
	})
}

func (r *recovery) replayLog() (err error) {
	var data []byte
	stop := persist.DamageError{File: r.report.Snapshot} // where the frames so far end
	for _, s := range r.segments {
		if data, err = r.load(s, data); err != nil {
			return err
		}
		if err = r.connect(s, stop); err != nil {
			return err
		}
		s.keep = headerSize
		if tail := r.report.TornTail; tail != nil {
			tail.Length += int64(max(dataEnd(data)-framesOffset, 0))
		} else if err = r.replay(s, data); err != nil {
			return err
		} else if s.keep > framesOffset || stop.Offset == 0 {
			stop = persist.DamageError{File: s.path, Offset: s.keep}
		}
		s.end = r.position
		r.done += s.size
		r.advance(0)
	}
	if r.position < r.required && !r.adrift {
		stop.Err = errLostSynced
		return r.damaged(&stop)
	}
	return nil
}

// connect checks that a segment continues the log, whose frames so far end at stop. If it lies further on, the end of the
// segment before it did not reach the disk.
func (r *recovery) connect(s *storedSegment, stop persist.DamageError) (err error) {
	r.adrift = r.adrift || s.afterGap || !s.intact
	if !r.adrift && s.parent != r.parent {
		r.adrift, err = true, r.damaged(&persist.DamageError{File: s.path, Err: errForeign})
	}
	r.parent = s.salt
	switch {
	case err != nil || r.report.TornTail != nil || !s.written || !s.placed:
		return err
	case r.adrift || s.position == r.position:
	case s.position < r.position || stop.Offset == 0:
		err = r.damaged(&persist.DamageError{File: s.path, Offset: baseOffset, Err: errForeign})
	case r.position < r.required:
		stop.Err = errLostSynced
		err = r.damaged(&stop)
	default:
		stop.Err = errTornTail
		r.report.TornTail = &stop
		return nil
	}
	r.position, r.adrift = s.position, false
	return err
}

// replay applies a segment's frames, up to the torn tail if it has one.
func (r *recovery) replay(s *storedSegment, data []byte) error {
	at, end := framesOffset, dataEnd(data)
	for at < end {
		payload, ok := frameAt(data, s.salt, at)
		next := at + frameHeaderSize + len(payload)
		var cause error
		if ok {
			if err := r.state.Apply(payload); err != nil {
				cause = unusable(err)
			} else {
				r.report.Payloads++
			}
		} else {
			if cause = errChecksum; isTorn(data, s.salt, at, s.number >= r.lastWritten) {
				if cause = errLostSynced; r.position >= r.required && !r.adrift {
					r.report.TornTail = &persist.DamageError{File: s.path, Offset: int64(at), Length: int64(end - at), Err: errTornTail}
					break
				}
			}
			next = nextFrame(data, s.salt, at, end)
		}
		if cause != nil {
			if err := r.damaged(&persist.DamageError{File: s.path, Offset: int64(at), Length: int64(next - at), Err: cause}); err != nil {
				return err
			}
		}
		r.position += uint64(next - at)
		r.adrift = r.adrift || !ok && next >= end
		at = next
	}
	s.keep = int64(at)
	return nil
}
