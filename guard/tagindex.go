package guard

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

const indexParts = 16

// A tagIndex finds a loader's keys by their values' tags. It is divided by key, so that writers seldom meet.
type tagIndex[K comparable] [indexParts]indexPart[K]

func (x *tagIndex[K]) part(hash uint64) *indexPart[K] { return &x[hash%indexParts] }

func (x *tagIndex[K]) clear() {
	for i := range x {
		p := &x[i]
		p.mu.Lock()
		p.heads, p.links, p.count, p.peak = nil, nil, 0, 0
		p.mu.Unlock()
	}
}

// keys returns the keys that have any of the tags; one that has several comes several times.
func (x *tagIndex[K]) keys(tags []string) (keys []K) {
	for i := range x {
		p := &x[i]
		p.mu.Lock()
		for _, tag := range tags {
			for k := p.heads[tag]; k != nil; k = k.next {
				keys = append(keys, k.key)
			}
		}
		p.mu.Unlock()
	}
	return keys
}

type indexPart[K comparable] struct {
	mu    sync.Mutex // comes after a shard's lock
	heads map[string]*link[K]
	links map[K][]link[K]
	count int // of links
	peak  int // of count, since the maps were made
	_     [24]byte
}

// A link is one key in the list of one tag.
type link[K comparable] struct {
	tag        string
	key        K
	prev, next *link[K]
}

// indexSize returns the bytes that a key's tags take in an index, as if no other key had them, with the maps half full.
func indexSize[K comparable](tags []string) int {
	if len(tags) == 0 {
		return 0
	}
	var k link[K]
	size := heap.Round(len(tags)*int(unsafe.Sizeof(k))) + 2*int(unsafe.Sizeof(k.key)+unsafe.Sizeof(tags))
	for _, tag := range tags {
		size += heap.Round(len(tag)) + 2*int(unsafe.Sizeof(tag)+unsafe.Sizeof(k.next))
	}
	return size
}

// set replaces a key's tags. It keeps copies, as they may be parts of larger strings.
func (p *indexPart[K]) set(key K, tags []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.links[key]
	if slices.EqualFunc(old, tags, func(k link[K], tag string) bool { return k.tag == tag }) {
		return
	}
	for i := range old {
		p.unlink(&old[i])
	}
	p.count += len(tags) - len(old)
	if len(tags) == 0 {
		delete(p.links, key)
		p.shrink()
		return
	}
	if p.links == nil {
		p.heads, p.links = map[string]*link[K]{}, map[K][]link[K]{}
	}
	links := make([]link[K], len(tags))
	p.links[key], p.peak = links, max(p.peak, p.count)
	for i, tag := range tags {
		k := &links[i]
		k.tag, k.key = strings.Clone(tag), key
		if k.next = p.heads[k.tag]; k.next != nil {
			k.next.prev = k
		}
		p.heads[k.tag] = k
	}
}

func (p *indexPart[K]) unlink(k *link[K]) {
	if k.next != nil {
		k.next.prev = k.prev
	}
	switch {
	case k.prev != nil:
		k.prev.next = k.next
	case k.next != nil:
		p.heads[k.tag] = k.next
	default:
		delete(p.heads, k.tag)
	}
}

// shrink gives back the room that maps keep for what was deleted from them.
func (p *indexPart[K]) shrink() {
	if p.count < p.peak/4 {
		p.heads, p.links, p.peak = maps.Collect(maps.All(p.heads)), maps.Collect(maps.All(p.links)), p.count
	}
}

func (p *indexPart[K]) tagsOf(key K) (tags []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.links[key] {
		tags = append(tags, k.tag)
	}
	return tags
}
