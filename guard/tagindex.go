package guard

import (
	"maps"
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

// newLinks copies the tags, which may be parts of larger strings. It also returns the bytes that they take in an
// index, as if no other key had them, with the maps half full.
func newLinks[K comparable](key K, tags []string) (links []link[K], size int) {
	if len(tags) == 0 {
		return nil, 0
	}
	links = make([]link[K], len(tags))
	size = heap.Round(len(tags)*int(unsafe.Sizeof(links[0]))) + 2*int(unsafe.Sizeof(key)+unsafe.Sizeof(links))
	for i, tag := range tags {
		links[i] = link[K]{tag: strings.Clone(tag), key: key}
		size += heap.Round(len(tag)) + 2*int(unsafe.Sizeof(tag)+unsafe.Sizeof(&links[i]))
	}
	return links, size
}

// set replaces a key's links.
func (x *tagIndex[K]) set(key K, links []link[K]) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old := x.links[key]
	for i := range old {
		x.unlink(&old[i])
	}
	x.count += len(links) - len(old)
	if len(links) == 0 {
		delete(x.links, key)
		x.shrink()
		return
	}
	if x.links == nil {
		x.heads, x.links = map[string]*link[K]{}, map[K][]link[K]{}
	}
	x.links[key], x.peak = links, max(x.peak, x.count)
	for i := range links {
		k := &links[i]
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

// copyOf returns new links with the key's tags.
func (x *tagIndex[K]) copyOf(key K) []link[K] {
	x.mu.Lock()
	defer x.mu.Unlock()
	links := make([]link[K], len(x.links[key]))
	for i, k := range x.links[key] {
		links[i] = link[K]{tag: k.tag, key: key}
	}
	return links
}
