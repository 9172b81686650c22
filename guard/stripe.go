package guard

import "sync"

// A stripe holds the flights of a share of the keys.
type stripe[K comparable, V any] struct {
	mu sync.Mutex
	// The flights that can be joined. There is seldom more than one, which then costs no map operations.
	one    *flight[K, V]
	others map[K]*flight[K, V]
	// All flights that have not ended, detached ones too. Their deadlines are in this order.
	oldest, newest *flight[K, V]

	// What the table's listeners need to know of the value that is being stored.
	tags  []string
	aging bool

	_ [56]byte
}

// pass waits for whoever has the lock.
func (s *stripe[K, V]) pass() {
	s.mu.Lock()
	defer s.mu.Unlock()
}

// current returns the flight that a reader of key may join, or nil.
func (s *stripe[K, V]) current(key K) *flight[K, V] {
	if s.one != nil && s.one.key == key {
		return s.one
	}
	return s.others[key]
}

func (s *stripe[K, V]) add(f *flight[K, V]) {
	switch {
	case s.one == nil:
		s.one = f
	case s.others == nil:
		s.others = map[K]*flight[K, V]{f.key: f}
	default:
		s.others[f.key] = f
	}
	// A flight that joins a batch has that batch's deadline.
	for f.prev = s.newest; f.prev != nil && f.prev.call.deadline > f.call.deadline; {
		f.prev, f.next = f.prev.prev, f.prev
	}
	if f.prev == nil {
		s.oldest = f
	} else {
		f.prev.next = f
	}
	if f.next == nil {
		s.newest = f
	} else {
		f.next.prev = f
	}
}

func (s *stripe[K, V]) detach(f *flight[K, V]) {
	if s.one == f {
		s.one = nil
	} else if !f.detached {
		delete(s.others, f.key)
	}
	f.detached = true
}

func (s *stripe[K, V]) remove(f *flight[K, V]) {
	s.detach(f)
	if f.prev == nil {
		s.oldest = f.next
	} else {
		f.prev.next = f.next
	}
	if f.next == nil {
		s.newest = f.prev
	} else {
		f.next.prev = f.prev
	}
	f.prev, f.next = nil, nil
}
