package store

import "sync"

// Work counts what a cache is doing in the background, so that a test can wait for it. A nil Work counts nothing.
type Work struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count comes to zero
}

// TrackWork gives the store a Work. It must come before anything else uses the store.
func (s *Store) TrackWork() { s.work = new(Work) }

// Work returns nil unless TrackWork was called.
func (s *Store) Work() *Work { return s.work }

// Begin counts something until End is called for it.
func (w *Work) Begin() {
	if w != nil {
		w.add(1)
	}
}

// End is the end of what Begin counted.
func (w *Work) End() {
	if w != nil {
		w.add(-1)
	}
}

// Go runs f in a group, and counts it.
func (w *Work) Go(group *sync.WaitGroup, f func()) {
	w.Begin()
	group.Go(func() {
		defer w.End()
		f()
	})
}

func (w *Work) add(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.count == 0 {
		w.idle = make(chan struct{})
	}
	if w.count += n; w.count == 0 {
		close(w.idle)
	}
}

// Idle returns a channel that is closed once nothing is under way.
func (w *Work) Idle() <-chan struct{} {
	w.Begin()
	defer w.End()
	return w.idle // it is replaced only while the count is zero
}
