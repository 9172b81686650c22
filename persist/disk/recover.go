package disk

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"github.com/seawall/seawall/persist"
)

// A Report says what a directory held.
type Report struct {
	Snapshot  string                 // the path of the snapshot that was read, if any
	Segments  int                    // of the log
	Payloads  int64                  // that were replayed
	Bytes     int64                  // of the snapshot and the segments
	TornTail  *persist.DamageError   // where an unfinished end of the log was dropped, which is no damage; or nil
	Skipped   []*persist.DamageError // what Salvage left out
	Originals string                 // the directory in which Salvage kept the files as they were
}

// A recovery reads a directory into a state, and changes no file.
type recovery struct {
	folder
	state    State
	salvage  bool
	progress func(done, total int64) // optional

	mu     sync.Mutex // guards report.Skipped
	report Report

	files        listing
	snapshot     header // its number is firstNumber if there is none
	snapshotSize uint64 // before compression
	segments     []*storedSegment
	unborn       []string // a last segment whose creation was interrupted
	lastWritten  uint64   // the number of the last segment with a frame
	parent       uint64   // of the next segment
	position     uint64   // how far the log has been replayed
	required     uint64   // how far it is known to have been synced
	adrift       bool     // whether salvage has lost track of position
	done         int64    // the size of the files that have been read
}

// damaged returns the damage as an error, or notes it if the recovery is a salvage.
func (r *recovery) damaged(damage *persist.DamageError) error {
	if !r.salvage {
		return damage
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Skipped = append(r.report.Skipped, damage)
	return nil
}

func (r *recovery) advance(offset int64) {
	if r.progress != nil {
		r.progress(r.done+offset, r.report.Bytes)
	}
}

func (r *recovery) run() (err error) {
	if r.files, err = r.list(); err == nil {
		r.snapshot.number = max(r.files.highest(snapshotExt), firstNumber)
		err = r.surveyLog()
	}
	if err == nil && r.files.highest(snapshotExt) != 0 {
		r.report.Snapshot = r.numbered(r.snapshot.number, snapshotExt)
		err = r.read(r.report.Snapshot, r.loadSnapshot)
	}
	if err == nil {
		err = r.replayLog()
	}
	slices.SortStableFunc(r.report.Skipped, func(a, b *persist.DamageError) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
	})
	return withRemedy(r.path, err)
}

func (r *recovery) loadSnapshot(file *io.SectionReader) error {
	r.report.Bytes += file.Size()
	s := snapshotReader{file: r.report.Snapshot, apply: r.state.Apply, workers: parallelism(), damaged: r.damaged, progress: r.advance}
	err := r.state.Load(func() error { return s.read(file) })
	r.done = file.Size()
	r.report.Payloads, r.snapshotSize = s.payloads.Load(), uint64(s.size.Load())
	switch {
	case err != nil || !s.intact:
		r.adrift = true
	case s.header.number != r.snapshot.number && s.header.number != 0: // a backup has no number
		r.adrift = true
		return r.damaged(&persist.DamageError{File: s.file, Err: errForeign})
	default:
		r.snapshot.position, r.position, r.parent = s.header.position, s.header.position, s.header.parent
	}
	return err
}

// next returns the number of the segment that continues the log.
func (r *recovery) next() uint64 { return r.snapshot.number + uint64(len(r.segments)) }

// repair makes what was recovered durable and the only thing that can be recovered. It can be interrupted at any point:
// once the tail has begun, no later frame is at the position that it claims.
func (r *recovery) repair() error {
	for _, s := range r.segments {
		if s.size > s.keep {
			if err := r.fs.Truncate(s.path, s.keep); err != nil {
				return err
			}
		}
		// The last run may have been killed before it synced the segment, or a repair of it, or its sync may have failed.
		if s.end >= r.required {
			from := s.keep - int64(s.end-r.required)
			if from <= framesOffset {
				from = 0
			}
			if err := r.fs.SyncFile(s.path, from); err != nil {
				return err
			}
		}
	}
	garbage := slices.Concat(r.unborn, r.files.temps, r.files.notes, r.files.obsolete(r.snapshot.number))
	if len(garbage) == 0 {
		return nil
	}
	// Likewise before it synced the name of the snapshot that makes them garbage.
	if err := r.fs.SyncDir(r.path); err != nil {
		return err
	}
	if err := r.remove(garbage); err != nil {
		return err
	}
	return r.fs.SyncDir(r.path)
}
