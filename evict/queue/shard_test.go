package queue

import (
	"math"
	"slices"
	"unsafe"
)

type entry struct {
	mark     Mark // first, so that a *Mark is also the *entry
	key      int
	deadline int64
}

func entryOf(m *Mark) *entry { return (*entry)(unsafe.Pointer(m)) }

func hashOf(key int) uint64 {
	x := uint64(key+1) * 0xff51afd7ed558ccd
	return (x ^ x>>32) * 0xc4ceb9fe1a85ec53
}

// A shard drives one queue as the store does.
type shard struct {
	tracker *Tracker
	queue   Queue
	keys    map[int]*entry
	buckets map[uint64][]*Mark
	tagMask uint64 // few bits make Candidates return strangers
	looks   int
}

func newShard(t *Tracker) *shard {
	s := &shard{tracker: t, keys: map[int]*entry{}, buckets: map[uint64][]*Mark{}, tagMask: HashMask}
	s.queue = t.NewQueue(s)
	return s
}

func (s *shard) First(hash uint64) *Mark { return s.Candidates(hash, nil)[0] }

func (s *shard) Candidates(hash uint64, buf []*Mark) []*Mark {
	s.looks++
	return append(buf, s.buckets[hash&s.tagMask]...)
}

func (s *shard) Describe(m *Mark) (uint64, int64) { return hashOf(entryOf(m).key), entryOf(m).deadline }

func (s *shard) link(e *entry) {
	tag := hashOf(e.key) & s.tagMask
	s.keys[e.key], s.buckets[tag] = e, append(s.buckets[tag], &e.mark)
}

func (s *shard) unlink(e *entry) {
	tag := hashOf(e.key) & s.tagMask
	s.buckets[tag] = slices.DeleteFunc(s.buckets[tag], func(m *Mark) bool { return m == &e.mark })
	delete(s.keys, e.key)
}

func (s *shard) set(key int, deadline int64) *Mark {
	e, old := &entry{key: key, deadline: deadline}, s.keys[key]
	if old == nil {
		s.link(e)
		s.queue.Add(hashOf(key), &e.mark, deadline)
		return &e.mark
	}
	e.mark.Inherit(&old.mark)
	s.tracker.Hit(&e.mark)
	s.unlink(old)
	s.link(e)
	s.queue.Retime(hashOf(key), &e.mark, old.deadline, deadline)
	return &e.mark
}

// fill sets the keys below n.
func (s *shard) fill(n int) {
	for key := range n {
		s.set(key, math.MaxInt64)
	}
}

func (s *shard) hit(key int) { s.tracker.Hit(&s.keys[key].mark) }

func (s *shard) del(key int) {
	if e := s.keys[key]; e != nil {
		s.queue.Remove(&e.mark)
		s.unlink(e)
	}
}

const none = -1

// evict returns the victim's key, or none.
func (s *shard) evict(spare *Mark, gentle bool) int {
	hash, m := s.queue.Evict(spare, gentle)
	if m == nil {
		return none
	}
	e := entryOf(m)
	if s.keys[e.key] != e || m == spare || m.Queued() || hash != hashOf(e.key)&HashMask {
		panic("the victim is not stored, was spared, is still marked or has another hash")
	}
	s.unlink(e)
	return e.key
}

func (s *shard) drain() (victims []int) {
	for key := s.evict(nil, false); key != none; key = s.evict(nil, false) {
		victims = append(victims, key)
	}
	return victims
}

// get reports a hit, or sets the key and evicts down to limit.
func (s *shard) get(key, limit int) bool {
	if s.keys[key] != nil {
		s.hit(key)
		return true
	}
	for m := s.set(key, math.MaxInt64); len(s.keys) > limit; {
		s.evict(m, false)
	}
	return false
}

// scan gets the keys in [from, to) and counts the hits.
func (s *shard) scan(from, to, limit int) (hits int) {
	for key := from; key < to; key++ {
		if s.get(key, limit) {
			hits++
		}
	}
	return hits
}
