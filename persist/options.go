package persist

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/seawall/seawall/expire"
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
	// LockWait is how long Open waits, in real time, for another process to close the directory. With 0 it returns
	// ErrLocked at once.
	LockWait time.Duration
	// Progress is told during recovery how many bytes have been read. It is never called concurrently.
	Progress func(done, total int64)
}

func (o *Options) rules() []Rule {
	if o.SnapshotOnly && o.Rules == nil {
		return []Rule{{1, time.Hour}, {100, 5 * time.Minute}, {10_000, time.Minute}}
	}
	return append([]Rule(nil), o.Rules...)
}

// Config is what [Open] needs.
type Config struct {
	Path    string
	Options Options
	Clock   expire.Clock // nil: expire.System
	Logger  *slog.Logger // nil: slog.Default

	sizes sizes // zero: defaultSizes
}

// sizes are the thresholds in bytes, which tests make small.
type sizes struct {
	minSegment, maxSegment int
	compactionFloor        uint64
}

func defaultSizes() sizes {
	return sizes{minSegment: 64 << 10, maxSegment: 16 << 20, compactionFloor: 32 << 20}
}

// complete checks the configuration and fills in its defaults.
func (c *Config) complete() error {
	invalid := func(problem string) error { return fmt.Errorf("%w: %s", errs.ErrInvalid, problem) }
	switch o := &c.Options; {
	case c.Path == "":
		return invalid("the directory's Path is empty")
	case o.Sync > SyncNever:
		return invalid(fmt.Sprintf("Persist.Sync is %d, which is no policy", o.Sync))
	case o.Sync == SyncAlways && o.SnapshotOnly:
		return invalid("Persist.Sync is SyncAlways, but Persist.SnapshotOnly keeps no log to sync")
	case o.LockWait < 0:
		return invalid("Persist.LockWait is negative")
	}
	for i, r := range c.Options.Rules {
		if r.Changes < 0 || r.After < 0 || r == (Rule{}) {
			return invalid(fmt.Sprintf("Persist.Rules[%d] needs a positive Changes or After, and neither negative", i))
		}
	}
	c.Options.Rules = c.Options.rules()
	if c.Clock == nil {
		c.Clock = expire.System{}
	}
	if c.Logger == nil {
		c.Logger = slog.Default()
	}
	if c.sizes == (sizes{}) {
		c.sizes = defaultSizes()
	}
	return nil
}
