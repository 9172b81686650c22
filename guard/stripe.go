package guard

import "sync"

const stripeCount = 64

// A stripe holds the flights and the Writes of a share of the keys.
type stripe[K comparable, V any] struct {
	mu       sync.Mutex
	joinable few[K, flight[K, V]]
	// All flights that have not ended, detached ones too. Their deadlines are in this order.
	oldest, newest *flight[K, V]
	lastTurns      few[K, turn[K, V]]

	// What the table's listeners need to know of the value that is being stored.
	tags  []string
	aging bool

	_ [24]byte // two cache lines for keys of a word
}

// A few is a map that seldom has more than one element, which then costs no hashing. The zero few is empty.
type few[K comparable, T any] struct {
	key    K
	one    *T
	others map[K]*T
}

func (m *few[K, T]) get(key K) *T {
	switch {
	case m.one != nil && m.key == key:
		return m.one
	case len(m.others) == 0:
		return nil
	}
	return m.others[key]
}

// add is for a key that has no element.
func (m *few[K, T]) add(key K, element *T) {
	switch {
	case m.one == nil:
		m.key, m.one = key, element
	case m.others == nil:
		m.others = map[K]*T{key: element}
	default:
		m.others[key] = element
	}
}

func (m *few[K, T]) delete(key K) {
	if m.one != nil && m.key == key {
		m.key, m.one = *new(K), nil
	} else {
		delete(m.others, key)
	}
}

// replace gives a key another element, or with nil none.
func (m *few[K, T]) replace(key K, element *T) {
	m.delete(key)
	if element != nil {
		m.add(key, element)
	}
}

// lock returns the key's stripe, locked.
func (l *Loader[K, V]) lock(hash uint64) *stripe[K, V] {
	s := l.stripe(hash)
	s.mu.Lock()
	return s
}

func (l *Loader[K, V]) stripe(hash uint64) *stripe[K, V] { return &l.stripes[hash%stripeCount] }

// passStripes waits for every change that is being made now.
func (l *Loader[K, V]) passStripes() {
	for i := range uint64(stripeCount) {
		l.lock(i).mu.Unlock()
	}
}

func (s *stripe[K, V]) add(f *flight[K, V]) {
	s.joinable.add(f.key, f)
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
	if !f.detached {
		s.joinable.delete(f.key)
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
