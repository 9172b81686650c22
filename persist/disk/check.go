package disk

import (
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/seawall/seawall/internal/vfs"
)

// Check recovers a directory into state as [Open] would, and changes nothing. Damage is a [persist.DamageError], a
// directory that a cache has open is ErrLocked, and one that no cache has written is fs.ErrNotExist.
func Check(path string, state State) (Report, error) { return check(vfs.OS{}, path, state) }

// Salvage recovers what it can of a damaged directory into state: it skips missing segments, damaged blocks and frames,
// and payloads that state refuses, so the result may be one that the cache never held. It moves the files to a
// subdirectory, leaves a snapshot of state in their place, and reports what it skipped. It refuses a newer format.
func Salvage(path string, state State) (Report, error) { return salvage(vfs.OS{}, path, state) }

func check(fs vfs.FS, path string, state State) (Report, error) {
	return inspect(&recovery{folder: folder{fs, path}, state: state})
}

func salvage(fs vfs.FS, path string, state State) (Report, error) {
	return inspect(&recovery{folder: folder{fs, path}, state: state, salvage: true})
}

func inspect(r *recovery) (Report, error) {
	files, err := r.list()
	if err == nil && !files.hasLock && len(files.numbers) == 0 {
		err = fmt.Errorf("%s holds no cache: %w", r.path, fs.ErrNotExist)
	}
	if err != nil {
		return Report{}, failed("reading the directory", err)
	}
	// Without a lock file nobody has the directory open, and a check must not create one.
	if files.hasLock || r.salvage {
		lock, err := r.lock(0)
		if err != nil {
			return Report{}, err
		}
		defer lock.Close()
	}
	if err = r.run(); err == nil && r.salvage {
		err = failed("salvaging", r.rewrite())
	}
	return r.report, err
}

// rewrite copies the originals before it replaces them, so that the directory is whole wherever it is interrupted.
func (r *recovery) rewrite() error {
	number := max(r.snapshot.number, r.files.highest(segmentExt), r.files.highest(headExt)) + 1
	originals := folder{r.fs, r.join(fmt.Sprintf("salvaged-%010d", number))}
	if err := r.fs.MkdirAll(originals.path); err != nil {
		return err
	}
	names := slices.Concat(r.files.notes, r.files.before(number, segmentExt, snapshotExt, headExt))
	for _, name := range names {
		if err := originals.replace(name, func(w io.Writer) error {
			return r.read(r.join(name), func(file *io.SectionReader) error {
				_, err := io.Copy(w, file)
				return err
			})
		}); err != nil {
			return err
		}
	}
	r.report.Originals = originals.path
	if _, err := r.saveSnapshot(r.state, &header{number: number}, func() error { return nil }); err != nil {
		return err
	}
	if err := r.remove(names); err != nil {
		return err
	}
	return r.fs.SyncDir(r.path)
}
