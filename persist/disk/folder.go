package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/vfs"
)

const (
	lockName    = "lock"
	segmentExt  = ".log"
	snapshotExt = ".snap"
	headExt     = ".head"
	noteExt     = ".note"
	tempExt     = ".tmp"

	firstNumber = 1
)

// A folder names, lists and replaces the files of a directory. It leaves alone any file that it would not have named.
type folder struct {
	fs   vfs.FS
	path string
}

func (f folder) join(name string) string { return filepath.Join(f.path, name) }

func numberedName(number uint64, ext string) string { return fmt.Sprintf("%010d%s", number, ext) }

func (f folder) numbered(number uint64, ext string) string { return f.join(numberedName(number, ext)) }

func hashedName(hash uint64, ext string) string { return fmt.Sprintf("%016x%s", hash, ext) }

// A listing is the files of a directory. Numbers ascend.
type listing struct {
	numbers      map[string][]uint64 // by extension
	notes, temps []string
	hasLock      bool
}

func (f folder) list() (listing, error) {
	names, err := f.fs.List(f.path)
	l := listing{numbers: map[string][]uint64{}, hasLock: slices.Contains(names, lockName)}
	for _, name := range names {
		ext := filepath.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		number, _ := strconv.ParseUint(stem, 10, 62)
		hash, _ := strconv.ParseUint(stem, 16, 64)
		switch {
		case ext == noteExt && name == hashedName(hash, ext):
			l.notes = append(l.notes, name)
		case ext == tempExt && name == hashedName(hash, ext):
			l.temps = append(l.temps, name)
		case (ext == segmentExt || ext == snapshotExt || ext == headExt) && number >= firstNumber && name == numberedName(number, ext):
			l.numbers[ext] = append(l.numbers[ext], number)
		}
	}
	for _, numbers := range l.numbers {
		slices.Sort(numbers)
	}
	return l, err
}

// highest returns the highest number with the extension, or 0.
func (l listing) highest(ext string) uint64 {
	if numbers := l.numbers[ext]; len(numbers) > 0 {
		return numbers[len(numbers)-1]
	}
	return 0
}

// before returns the names of the files that a snapshot with this number replaces.
func (l listing) before(number uint64, exts ...string) (names []string) {
	for _, ext := range exts {
		for _, n := range l.numbers[ext] {
			if n < number {
				names = append(names, numberedName(n, ext))
			}
		}
	}
	return names
}

// obsolete returns the names of the files that recovery no longer looks at, given a durable snapshot.
func (l listing) obsolete(snapshot uint64) []string {
	return append(l.before(snapshot, segmentExt, snapshotExt), l.before(l.highest(headExt), headExt)...)
}

// remove tries to remove every file.
func (f folder) remove(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, f.fs.Remove(f.join(name)))
	}
	return err
}

// replace gives a file new contents, atomically and durably.
func (f folder) replace(name string, write func(io.Writer) error) error {
	return f.publish(func(w io.Writer) (string, error) { return name, write(w) })
}

// publish is replace for a file whose name is known only once it is written.
func (f folder) publish(write func(io.Writer) (name string, err error)) error {
	temp := f.join(hashedName(rand.Uint64(), tempExt))
	w, err := f.fs.Create(temp)
	if err != nil {
		return err
	}
	name, err := write(w)
	if err == nil {
		err = w.Sync()
	}
	if err = cmp.Or(err, w.Close()); err == nil {
		err = f.fs.Rename(temp, f.join(name))
	}
	if err != nil {
		_ = f.fs.Remove(temp) // or else the next Open does
		return err
	}
	return f.fs.SyncDir(f.path)
}

// read calls use with an open file.
func (f folder) read(path string, use func(r *io.SectionReader) error) error {
	r, err := f.fs.Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	return use(io.NewSectionReader(r, 0, r.Size()))
}

// readStart fills b from the start of a file, as far as that goes, and returns the file's size.
func (f folder) readStart(path string, b []byte) (size int64, err error) {
	err = f.read(path, func(r *io.SectionReader) error {
		size = r.Size()
		_, err := r.ReadAt(b, 0)
		return err
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, err
}

// lock waits in real time, not the clock's, since it waits for another process.
func (f folder) lock(wait time.Duration) (io.Closer, error) {
	const poll = 10 * time.Millisecond
	for start := time.Now(); ; time.Sleep(min(poll, wait-time.Since(start))) {
		lock, ok, err := f.fs.Lock(f.join(lockName))
		if ok || err != nil {
			return lock, failed("locking the directory", err)
		}
		if time.Since(start) >= wait {
			return nil, fmt.Errorf("%w: another cache has %s open; close it, or wait for it with Persist.LockWait", errs.ErrLocked, f.path)
		}
	}
}
