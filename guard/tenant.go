package guard

import "github.com/seawall/seawall/internal/store"

// A tenant is one loader's part in a backend.
type tenant struct {
	*Backend
	essential bool
	closing   chan struct{}

	// Under the backend's lock. A load that starts at once changes none of them.
	waiting, refusing int // of the loader's jobs
	leaving           bool
}

// newTenant joins b, or a backend of its own with the default settings if b is nil.
func newTenant(s *store.Store, b *Backend, name string, essential bool) (_ *tenant, err error) {
	switch {
	case b == nil:
		b, err = newBackend(s, BackendConfig{Name: name})
	case b.store != s:
		err = invalid("Backend", "must come from NewBackend on the loader's cache")
	}
	return &tenant{Backend: b, essential: essential, closing: make(chan struct{})}, err
}

// load returns the number of the loader's running and queued jobs.
func (t *tenant) load() (running, queued int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.busy(func(j *job) bool { return j.backend == t }), t.waiting
}

// close waits for the loader's jobs. None may be queued, or submitted later.
func (t *tenant) close() {
	defer t.dismiss()
	close(t.closing)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.leaving = true
	for t.refusing > 0 || t.hasWorker() {
		t.left.Wait()
	}
}

func (t *tenant) hasWorker() bool {
	for w := range t.workers {
		if w.job != nil && w.job.backend == t {
			return true
		}
	}
	return false
}
