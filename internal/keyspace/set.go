package keyspace

import (
	"unsafe"

	"github.com/seawall/seawall/internal/prefetch"
	"github.com/seawall/seawall/internal/store"
)

// Set is Key.SetString as a whole command. It does what it can before it locks, while the memory that it needs is being
// fetched. ttl is in milliseconds, and 0 is none.
func (h Handle) Set(key, value string, ttl int64) (err error) {
	var (
		k Key
		e *store.Header
	)
	if h.tx == nil {
		k.locate(h, key, h.ks.hash(key))
		if len(value) <= maxPayload && len(key) < longKey && (!h.ks.unread.Load() || !k.findsDraft(len(value))) {
			k.shard.Prefetch(k.hash)
			e = newInline(key, value, store.Never)
			k.shard.PrefetchEntry(k.hash)
		}
		if ttl != 0 {
			k.now, k.timed = h.ks.store.Now(), true
		}
	}
	if err := k.Open(h, key, replacing); err != nil {
		return err
	}
	defer k.Close(&err)
	deadline := store.Never
	if ttl != 0 {
		deadline = k.Now() + ttl
	}

	// Now and then, see whether strings are being overwritten unread. Otherwise take it that what was read will be
	// read again, and spare that reader its write.
	if k.shard.Uses()%16 == 0 {
		if unread := isDraftFor(k.entry, key, len(value)); unread != h.ks.unread.Load() {
			h.ks.unread.Store(unread)
		}
	} else if e != nil && k.entry != nil && shapeOf(k.entry)&formMask == final {
		e.Shape |= final
	}
	if e == nil {
		err = k.SetString(value, deadline)
	} else {
		e.InitDeadline(deadline)
		err = k.put(e)
	}
	if err == nil {
		if k.Notify("set"); ttl != 0 {
			k.Remark("expire")
		}
	}
	return err
}

// findsDraft guesses, without the lock, whether n bytes can be written over the key's entry. It fetches the lock and
// the entry for writing, but leaves the bucket shared with other processors.
func (k *Key) findsDraft(n int) bool {
	k.shard.PrefetchLock()
	e := k.shard.First(k.hash)
	if e == nil {
		return false
	}
	prefetch.Span(unsafe.Pointer(e), prefixSize(k.name)+n)
	return isDraftFor(e, k.name, n)
}
