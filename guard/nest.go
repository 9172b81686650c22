package guard

import (
	"container/list"
	"errors"
	"slices"
)

// dependOn records that j waits for other until release, and reports false if other is waiting for j. The edge is
// added before the search, so of two jobs that close a cycle at the same time at least one sees it.
func (j *job) dependOn(other *job) bool {
	other.retain()
	j.mu.Lock()
	j.needs = append(j.needs, other)
	j.mu.Unlock()
	if other.reaches(j) {
		j.forget(other)
		j.excused.Store(true)
		return false
	}
	other.backend.raise(other, needed)
	j.backend.lend(j)
	return true
}

// release ends a wait. It blocks until j has a place again, so the caller must hold no lock.
func (j *job) release(other *job) {
	j.forget(other)
	if other.over.Load() && other.err != nil && !isAbsent(other.err) && !errors.Is(other.err, errAbandoned) {
		j.excused.Store(true)
	}
	j.backend.reclaim(j)
}

func (j *job) forget(other *job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.Index(j.needs, other)
	j.needs = slices.Delete(j.needs, i, i+1)
}

// reaches reports whether j is target or waits for it, through any number of jobs.
func (j *job) reaches(target *job) bool {
	seen := map[*job]bool{}
	for pending := []*job{j}; len(pending) > 0; {
		next := pending[0]
		if pending = pending[1:]; seen[next] || next.over.Load() {
			continue
		}
		if next == target {
			return true
		}
		seen[next] = true
		next.mu.Lock()
		pending = append(pending, next.needs...)
		next.mu.Unlock()
	}
	return false
}

// lend notes that j waits for one more job.
func (b *Backend) lend(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !j.running {
		return
	}
	if j.waits++; j.waits == 1 {
		b.lending++
		b.dispatch()
	}
}

// A comeback is a job that has lent its place and wants one back.
type comeback struct {
	job     *job
	granted chan struct{}
}

// reclaim undoes one lend. After the last it waits for a place, unless the loader is closing: the places may be held by
// other loaders' jobs, for which a Close does not wait.
func (t *tenant) reclaim(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !j.running || j.waits > 1 || t.running-t.lending < t.config.Concurrency {
		t.endWait(j)
		return
	}
	granted := make(chan struct{})
	place := t.returning.PushBack(comeback{j, granted})
	t.mu.Unlock()
	select {
	case <-granted:
	case <-t.closing:
	}
	t.mu.Lock()
	select {
	case <-granted:
	default:
		t.welcome(place)
	}
}

func (b *Backend) welcome(place *list.Element) {
	c, _ := b.returning.Remove(place).(comeback)
	b.endWait(c.job)
	close(c.granted)
}

func (b *Backend) endWait(j *job) {
	if !j.running {
		return
	}
	if j.waits--; j.waits == 0 {
		b.lending--
	}
}
