package disk

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
)

// Config is what [Open] needs.
type Config struct {
	Path    string
	Options persist.Options
	Clock   expire.Clock // nil: expire.System
	Logger  *slog.Logger // nil: slog.Default

	sizes sizes // zero: defaultSizes
}

// sizes are the thresholds in bytes, which tests make small.
type sizes struct {
	minSegment, maxSegment int
	compactionFloor        uint64
}

// defaultSizes has two segments hold a little more than the floor. A compaction then abandons only the end of a
// segment, whose pages cost as much to prepare as to fill.
func defaultSizes() sizes {
	return sizes{minSegment: 64 << 10, maxSegment: 18 << 20, compactionFloor: 32 << 20}
}

// complete checks the configuration and fills in its defaults.
func (c *Config) complete() error {
	invalid := func(problem string) error { return fmt.Errorf("%w: %s", errs.ErrInvalid, problem) }
	switch o := &c.Options; {
	case c.Path == "":
		return invalid("the directory's Path is empty")
	case o.Sync > persist.SyncNever:
		return invalid(fmt.Sprintf("Persist.Sync is %d, which is no policy", o.Sync))
	case o.Sync == persist.SyncAlways && o.SnapshotOnly:
		return invalid("Persist.Sync is SyncAlways, but Persist.SnapshotOnly keeps no log to sync")
	case o.LockWait < 0:
		return invalid("Persist.LockWait is negative")
	}
	for i, r := range c.Options.Rules {
		if r.Changes < 0 || r.After < 0 || r == (persist.Rule{}) {
			return invalid(fmt.Sprintf("Persist.Rules[%d] needs a positive Changes or After, and neither negative", i))
		}
	}
	c.Options.Rules = rulesOf(c.Options)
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

// rulesOf returns a copy of the rules, or the default ones.
func rulesOf(o persist.Options) []persist.Rule {
	if o.SnapshotOnly && o.Rules == nil {
		return []persist.Rule{{Changes: 1, After: time.Hour}, {Changes: 100, After: 5 * time.Minute}, {Changes: 10_000, After: time.Minute}}
	}
	return slices.Clone(o.Rules)
}
