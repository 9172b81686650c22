package seawall

import (
	"cmp"
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/persist"
)

// Options are a cache's settings. The zero value is a cache in memory with no limit.
type Options struct {
	// MaxMemory limits the bytes of live heap that keys, values and their indexes take. 0 is no limit.
	MaxMemory int64
	// MaxKeys limits the number of keys, with the entries of maps and loaders. 0 is no limit.
	MaxKeys int
	// Evict chooses what makes room at a limit. The default, [evict.Volatile], takes loaders' entries first, then
	// keys with a TTL, and never a key without one.
	Evict evict.Policy
	// Pin lists prefixes of keys that no policy evicts. They still expire.
	Pin []string
	// Dir, if set, is the directory that keeps the keys, locks and maps; it is created if need be. A write that has
	// returned then survives the death of the process, and a power loss costs at most the last second.
	Dir string
	// Persist changes how Dir is kept.
	Persist persist.Options
	// Clock is the time that TTLs follow. The default is the system's; tests use an [expire.Manual].
	Clock expire.Clock
	// Logger receives failures that no caller sees. The default is [slog.Default].
	Logger *slog.Logger
}

func (o Options) storeConfig() (store.Config, error) {
	var problem string
	switch {
	case o.MaxMemory < 0:
		problem = fmt.Sprintf("MaxMemory is %d; use 0 for no limit", o.MaxMemory)
	case o.MaxKeys < 0:
		problem = fmt.Sprintf("MaxKeys is %d; use 0 for no limit", o.MaxKeys)
	case !o.Evict.Valid():
		problem = fmt.Sprintf("Evict is %d, which is not a policy", uint8(o.Evict))
	case o.Dir == "" && !reflect.ValueOf(o.Persist).IsZero():
		problem = "Persist is set but Dir is not, so nothing would be kept"
	case slices.Contains(o.Pin, ""):
		problem = "Pin has an empty prefix, which would pin every key; use evict.NoEviction for that"
	}
	if problem != "" {
		return store.Config{}, fmt.Errorf("%w: Options.%s", ErrInvalid, problem)
	}
	if o.Clock == nil {
		o.Clock = expire.System{}
	}
	return store.Config{
		Limits: store.Usage{Keys: int64(o.MaxKeys), Bytes: o.MaxMemory},
		Policy: o.Evict,
		Clock:  o.Clock,
		Logger: cmp.Or(o.Logger, slog.Default()),
	}, nil
}
