package store

import "github.com/seawall/seawall/evict/queue"

func (sh *Shard) evictable(h *Header, deadline int64) bool {
	return sh.space.Covers(deadline) && !sh.space.layout.Pinned(h)
}

// requeue moves an entry into eviction's reach or out of it, as its deadline and its pin now require.
func (sh *Shard) requeue(hash uint64, h *Header, size int64) {
	switch was, is := h.mark.Queued(), sh.evictable(h, h.Deadline()); {
	case was && !is:
		sh.dequeue(h, size)
	case is && !was:
		sh.enqueue(hash, h, size)
	}
}

func (sh *Shard) enqueue(hash uint64, h *Header, size int64) {
	sh.queue.Add(hash, &h.mark, h.Deadline())
	sh.queued = sh.queued.plus(Usage{1, size})
	sh.dirty = true
}

func (sh *Shard) dequeue(h *Header, size int64) {
	sh.queue.Remove(&h.mark)
	sh.queued = sh.queued.minus(Usage{1, size})
	sh.dirty = true
}

// queueView is a shard as its eviction queue sees it.
type queueView Shard

func (v *queueView) First(hash uint64) *queue.Mark { return markOf(v.table.First(hash)) }

func (v *queueView) Candidates(hash uint64, buf []*queue.Mark) []*queue.Mark {
	v.table.Find(hash, func(h *Header) bool {
		buf = append(buf, &h.mark)
		return false
	})
	return buf
}

func (v *queueView) Describe(m *queue.Mark) (hash uint64, deadline int64) {
	h := headerOf(m)
	return v.space.layout.Hash(h), h.Deadline()
}
