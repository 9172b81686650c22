package guard

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/seawall/seawall/internal/heap"
)

// A tagIndex finds a loader's keys by their values' tags.
type tagIndex[K comparable] struct {
	mu    sync.Mutex // comes after a shard's lock
	heads map[string]*link[K]
	links map[K][]link[K]
	count int // of links
	peak  int // of count, since the maps were made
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
func (x *tagIndex[K]) set(key K, tags []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old := x.links[key]
	if slices.EqualFunc(old, tags, func(k link[K], tag string) bool { return k.tag == tag }) {
		return
	}
	for i := range old {
		x.unlink(&old[i])
	}
	x.count += len(tags) - len(old)
	if len(tags) == 0 {
		delete(x.links, key)
		x.shrink()
		return
	}
	if x.links == nil {
		x.heads, x.links = map[string]*link[K]{}, map[K][]link[K]{}
	}
	links := make([]link[K], len(tags))
	x.links[key], x.peak = links, max(x.peak, x.count)
	for i, tag := range tags {
		k := &links[i]
		k.tag, k.key = strings.Clone(tag), key
		if k.next = x.heads[k.tag]; k.next != nil {
			k.next.prev = k
		}
		x.heads[k.tag] = k
	}
}

func (x *tagIndex[K]) unlink(k *link[K]) {
	if k.next != nil {
		k.next.prev = k.prev
	}
	switch {
	case k.prev != nil:
		k.prev.next = k.next
	case k.next != nil:
		x.heads[k.tag] = k.next
	default:
		delete(x.heads, k.tag)
	}
}

// shrink gives back the room that maps keep for what was deleted from them.
func (x *tagIndex[K]) shrink() {
	if x.count < x.peak/4 {
		x.heads, x.links, x.peak = maps.Collect(maps.All(x.heads)), maps.Collect(maps.All(x.links)), x.count
	}
}

func (x *tagIndex[K]) clear() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.heads, x.links, x.count, x.peak = nil, nil, 0, 0
}

// keys returns the keys that have any of the tags; one that has several comes several times.
func (x *tagIndex[K]) keys(tags []string) (keys []K) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, tag := range tags {
		for k := x.heads[tag]; k != nil; k = k.next {
			keys = append(keys, k.key)
		}
	}
	return keys
}

func (x *tagIndex[K]) tagsOf(key K) (tags []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, k := range x.links[key] {
		tags = append(tags, k.tag)
	}
	return tags
}
