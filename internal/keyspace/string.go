package keyspace

import (
	"strings"

	"github.com/seawall/seawall/internal/blob"
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/store"
)

// rewriteLimit is the length up to which an edit builds a new inline entry. Longer strings become blobs, so that
// editing them does not cost their length.
const rewriteLimit = 128

func (k *Key) blob() *blob.Blob {
	if k.entry == nil || !isBoxed(k.entry) {
		return nil
	}
	b, _ := boxOf(k.entry).value.(*blob.Blob)
	return b
}

// View returns the key's string, valid only until it is changed or the Key is closed. It costs a later edit nothing,
// unlike String. The error is ErrNotFound or ErrWrongType.
func (k *Key) View() (string, error) {
	switch e := k.entry; {
	case e == nil:
		return "", errs.ErrNotFound
	case isInlineString(e):
		return stringOf(e, k.name), nil
	case kindOf(e) == cell.String:
		return k.blob().View(), nil
	}
	return "", errs.ErrWrongType
}

// String returns the key's string, valid for good. The error is ErrNotFound or ErrWrongType.
func (k *Key) String() (string, error) {
	if b := k.blob(); b != nil {
		return b.String(), nil
	}
	s, err := k.View()
	switch {
	case err != nil:
	case k.tx != nil && len(k.tx.overwritten) > 0:
		s = strings.Clone(s) // a rollback may yet write its old bytes back
	default:
		finalize(k.entry)
	}
	return s, err
}

// SetString replaces whatever the key holds with a copy of value. A deadline that has passed deletes the key.
func (k *Key) SetString(value string, deadline int64) error {
	if err := store.CheckSize("value", int64(len(value))); err != nil {
		return err
	}
	if k.passed(deadline) {
		k.Delete()
		return nil
	}
	if len(value) > maxPayload {
		return k.putBlob(len(value), deadline, func() *blob.Blob { return blob.New(value) })
	}
	e := k.entry
	if !isDraftFor(e, k.name, len(value)) {
		return k.put(newInline(k.name, value, deadline))
	}
	if k.shard.Preserve(k.hash, e); !claim(e) {
		return k.put(newInline(k.name, value, deadline))
	}
	if k.undoable() {
		k.record(overwritten).was = int64(len(k.tx.overwritten))
		k.tx.overwritten = append(k.tx.overwritten, stringOf(e, k.name)...)
	}
	if deadline != e.Deadline() {
		k.retime(deadline)
	}
	rewrite(e, k.name, value)
	if k.ks.journaled() {
		k.redoSwap(e)
	}
	k.ks.space.Touch(e)
	return nil
}

// BuildString is SetString, without a deadline, for n bytes, all of which fill must write. A large string is built
// where it stays, and only if there is room for it.
//
// With reuse it may be built over the old one, which spares the collector but cannot be undone. So fill must not read
// the old string, and this must be the last change of a command that is not inside a transaction.
func (k *Key) BuildString(n int, reuse bool, fill func([]byte)) error {
	if n <= rewriteLimit {
		return k.SetString(blob.Filled(n, fill).View(), store.Never)
	}
	// A journal, or the loss of a TTL, can still refuse the commit.
	if b := k.blob(); b != nil && reuse && k.Deadline() == store.Never && !k.ks.journaled() {
		if k.shard.Preserve(k.hash, k.entry); b.Refill(n, fill) {
			return nil
		}
	}
	return k.putBlob(n, store.Never, func() *blob.Blob { return blob.Filled(n, fill) })
}

// putBlob stores a blob of n bytes, which it builds only once there is room for it.
func (k *Key) putBlob(n int, deadline int64, build func() *blob.Blob) error {
	if err := k.admit(boxSize(k.name)+blob.SizeOf(n), deadline); err != nil {
		return err
	}
	k.swap(newBox(k.name, build(), deadline))
	return nil
}

// WriteString overwrites the key's string with s from offset on, which is not negative, and returns its length. It
// creates a missing key, pads a short string with zeros, and keeps the deadline.
func (k *Key) WriteString(offset int64, s string) (int64, error) {
	old, err := k.View()
	if k.Exists() && err != nil {
		return 0, err
	}
	if err := store.CheckSize("value", max(offset, offset+int64(len(s)))); err != nil { // the sum may overflow
		return 0, err
	}
	at := int(offset)
	length := max(len(old), at+len(s))
	switch b := k.blob(); {
	case b != nil:
		if err = k.Reserve(b.Growth(length)); err == nil {
			b.WriteAt(k.beginEdit(), at, s)
			endEdit(k.shard, k.hash, k.entry)
		}
	case length <= rewriteLimit:
		var buf [rewriteLimit]byte
		copy(buf[:], old)
		copy(buf[at:], s)
		err = k.SetString(string(buf[:length]), k.Deadline())
	default:
		err = k.putBlob(length, k.Deadline(), func() *blob.Blob {
			b := blob.Zeros(length)
			b.WriteAt(nil, 0, old)
			b.WriteAt(nil, at, s)
			return b
		})
	}
	if err != nil {
		return 0, err
	}
	return int64(length), nil
}
