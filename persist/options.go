package persist

import (
	"fmt"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/errs"
)

// Sync says when the log is forced to the disk, and so what a power loss can cost. Under every policy a write that has
// returned survives the death of the process.
type Sync uint8

const (
	// SyncEverySecond syncs a second after the first write that is not yet synced. It is the default.
	SyncEverySecond Sync = iota
	// SyncAlways makes each write wait for a sync, which concurrent writes share.
	SyncAlways
	// SyncNever leaves it to the operating system until Close, or until eight segments of the log are full.
	SyncNever
)

// ParseSync reads a policy: "everysec", "always" or "no" as in Redis, or the name of a constant with or without its
// "Sync". Case, spaces, hyphens and underscores do not matter.
func ParseSync(text string) (Sync, error) {
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(text))
	switch strings.TrimPrefix(name, "sync") {
	case "everysec", "everysecond":
		return SyncEverySecond, nil
	case "always":
		return SyncAlways, nil
	case "no", "never":
		return SyncNever, nil
	}
	return 0, fmt.Errorf("%w: the sync policy %q is none of always, everysec and no", errs.ErrInvalid, text)
}

// String returns Redis's name for the policy.
func (s Sync) String() string {
	if s > SyncNever {
		return fmt.Sprintf("Sync(%d)", uint8(s))
	}
	return [...]string{"everysec", "always", "no"}[s]
}

// MarshalText returns what String does.
func (s Sync) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText accepts what [ParseSync] does.
func (s *Sync) UnmarshalText(text []byte) error {
	parsed, err := ParseSync(string(text))
	if err == nil {
		*s = parsed
	}
	return err
}

// A Rule asks for a snapshot once After has passed since the last one, or since Open, with at least so many changes.
// A transaction is one change, and no rule applies while nothing has changed.
type Rule struct {
	Changes int64
	After   time.Duration
}

// Options says how a directory is written. The zero value keeps a log, syncs it every second and compacts it as it
// grows. A directory can be opened with other options than it was written with.
type Options struct {
	// Sync says when the log is forced to the disk.
	Sync Sync
	// SnapshotOnly keeps no log, so a crash loses all since the last snapshot. One is taken by Rules, on Close and on
	// FlushAll.
	SnapshotOnly bool
	// Rules ask for snapshots; any one of them is enough. With SnapshotOnly, nil means Redis's: an hour and one change,
	// five minutes and 100, or a minute and 10,000. An empty slice means none.
	Rules []Rule
	// LockWait is how long seawall.Open waits, in real time, for another process to close the directory. With 0 it returns
	// ErrLocked at once.
	LockWait time.Duration
	// Progress is told during recovery how many bytes have been read. It is never called concurrently.
	Progress func(done, total int64)
}
