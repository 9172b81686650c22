package simfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// AfterKill returns what a new process would find if this one died now: everything, and no more of it synced.
func (s *FS) AfterKill() *FS {
	s.mu.Lock()
	defer s.mu.Unlock()
	copies := map[*file]*file{}
	copyOf := func(f *file) *file {
		if f != nil && copies[f] == nil {
			copies[f] = &file{load(f.data), bytes.Clone(f.disk), bytes.Clone(f.written)}
		}
		return copies[f]
	}
	next := New()
	next.dirs = maps.Clone(s.dirs)
	for path, f := range s.durable {
		next.durable[path] = copyOf(f)
	}
	next.files = maps.Clone(next.durable)
	for _, m := range s.pending {
		next.move(move{m.from, m.to, copyOf(m.file)})
	}
	// The death of a process stops all of its threads at one instant, but a writer can overtake the copying, within a
	// mapping or from one to the next. A pass that finds no file changed shows that none did.
	for changed := true; changed; {
		changed = false
		for f, twin := range copies {
			if now := load(f.data); !bytes.Equal(now, twin.data) {
				twin.data, changed = now, true
			}
		}
	}
	return next
}

// AfterPowerLoss returns what would be on the disk if the power went now. Each unsynced sector, size and change of a
// name is there or not, whatever their order. The seed decides which, and whether none, some or most.
func (s *FS) AfterPowerLoss(seed uint64) *FS {
	s.mu.Lock()
	defer s.mu.Unlock()
	random, share := rand.New(rand.NewPCG(seed, 0)), []float64{0, 0.5, 0.5, 0.9}[seed%4]
	survives := func() bool { return random.Float64() < share }
	names := maps.Clone(s.durable)
	for _, m := range s.pending {
		if survives() {
			m.apply(names)
		}
	}
	contents := map[string][]byte{}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		f := names[path]
		b := bytes.Clone(f.disk)
		if survives() {
			b = resized(b, len(f.data))
		} else if len(f.data) > len(b) && survives() {
			b = resized(b, len(b)+random.IntN(len(f.data)-len(b)))
		}
		for at := 0; at < len(b); at += SectorSize {
			if survives() {
				copy(sector(b, at), load(sector(f.data, at)))
			}
		}
		contents[path] = b
	}
	next := With(contents)
	maps.Copy(next.dirs, s.dirs)
	return next
}

// With returns a file system that has copies of these files, by path, all synced.
func With(contents map[string][]byte) *FS {
	s := New()
	for path, b := range contents {
		s.dirs[filepath.Dir(path)] = true
		s.files[path] = &file{bytes.Clone(b), bytes.Clone(b), bytes.Clone(b)}
	}
	s.durable = maps.Clone(s.files)
	return s
}

// Contents returns copies of the files, by path, as the program sees them.
func (s *FS) Contents() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	contents := map[string][]byte{}
	for path, f := range s.files {
		contents[path] = load(f.data)
	}
	return contents
}
