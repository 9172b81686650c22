package disk

import (
	"io"
	"log/slog"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/seawall/seawall/internal/errs"
)

// WriteNote leaves the payloads that write emits for the next run, in place of any note of that name. The note is
// durable when WriteNote returns, and is written whole or not at all.
func (d *Dir) WriteNote(name string, write func(emit func(payload []byte) error) error) error {
	if !d.enter() {
		return errs.ErrClosed
	}
	defer d.tasks.Done()
	return failed("writing a note", d.replace(hashedName(xxhash.Sum64String(name), noteExt), func(w io.Writer) error {
		_, err := writeSnapshot(w, &header{}, func(emit sink) error {
			if err := emit([]byte(name)); err != nil {
				return err
			}
			return write(emit)
		})
		return err
	}))
}

// TakeNote returns, once, the payloads of a note that the last run left, in order; or nil. Open has already deleted it
// from the disk, so no later run sees it, whatever becomes of this one.
func (d *Dir) TakeNote(name string) [][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	payloads := d.notes[name]
	delete(d.notes, name)
	return payloads
}

func (f folder) readNotes(files []string, logger *slog.Logger) map[string][][]byte {
	notes := map[string][][]byte{}
	for _, name := range files {
		var payloads [][]byte
		s := snapshotReader{file: f.join(name), workers: 1, damaged: refuse, apply: func(payload []byte) error {
			payloads = append(payloads, slices.Clone(payload))
			return nil
		}}
		if err := f.read(s.file, func(r *io.SectionReader) error { return s.read(r) }); err != nil {
			logger.Warn("seawall: dropped a damaged note", "error", err)
		} else if len(payloads) > 1 {
			notes[string(payloads[0])] = payloads[1:]
		}
	}
	return notes
}
