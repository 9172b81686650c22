// Package evict decides which entry leaves a full cache. A program chooses a [Policy] and sets it as
// seawall.Options.Evict; the zero Policy, [Volatile], suits most.
package evict

import (
	"fmt"
	"strings"

	"github.com/seawall/seawall/internal/errs"
)

// A Policy says which entries may be evicted and in what order. No policy evicts pinned keys or locks.
type Policy uint8

// The policies. Those whose name begins with Volatile keep every key that has no TTL; those that begin with AllKeys
// may take any.
const (
	Volatile       Policy = iota // the default: by recency and frequency, and proof against scans
	AllKeys                      // the default's order, over all keys
	NoEviction                   // a write that does not fit fails
	AllKeysLRU                   // least recently used
	AllKeysLFU                   // least frequently used, with counts that fade
	AllKeysRandom                // any key, with equal chances
	VolatileLRU                  // least recently used
	VolatileLFU                  // least frequently used, with counts that fade
	VolatileRandom               // any key with a TTL, with equal chances
	VolatileTTL                  // nearest deadline
	FIFO                         // first stored, over all keys
)

var policies = [...]struct {
	name                string
	withTTL, withoutTTL bool
}{
	Volatile:       {"volatile", true, false},
	AllKeys:        {"allkeys", true, true},
	NoEviction:     {"noeviction", false, false},
	AllKeysLRU:     {"allkeys-lru", true, true},
	AllKeysLFU:     {"allkeys-lfu", true, true},
	AllKeysRandom:  {"allkeys-random", true, true},
	VolatileLRU:    {"volatile-lru", true, false},
	VolatileLFU:    {"volatile-lfu", true, false},
	VolatileRandom: {"volatile-random", true, false},
	VolatileTTL:    {"volatile-ttl", true, false},
	FIFO:           {"fifo", true, true},
}

// Parse returns the policy with a name such as "allkeys-lru". It ignores case, hyphens and underscores.
// The error for an unknown name lists the known ones.
func Parse(name string) (Policy, error) {
	bare := strings.NewReplacer("-", "", "_", "").Replace
	var names []string
	for p, known := range policies {
		if strings.EqualFold(bare(name), bare(known.name)) {
			return Policy(p), nil
		}
		names = append(names, known.name)
	}
	return 0, fmt.Errorf("%w: unknown eviction policy %q; use one of %s", errs.ErrInvalid, name, strings.Join(names, ", "))
}

// Valid reports whether p is one of the declared policies.
func (p Policy) Valid() bool { return int(p) < len(policies) }

// Covers reports whether p may evict an entry that has, or has not, a TTL.
func (p Policy) Covers(hasTTL bool) bool {
	return p.Valid() && (hasTTL && policies[p].withTTL || policies[p].withoutTTL)
}

// String returns the name of p, as Redis spells it where Redis has the policy.
func (p Policy) String() string {
	if !p.Valid() {
		return fmt.Sprintf("Policy(%d)", uint8(p))
	}
	return policies[p].name
}

// MarshalText returns the name of p, or an error if p is not valid.
func (p Policy) MarshalText() ([]byte, error) {
	if !p.Valid() {
		return nil, fmt.Errorf("%w: unknown eviction policy %d", errs.ErrInvalid, uint8(p))
	}
	return []byte(p.String()), nil
}

// UnmarshalText sets p as [Parse] would. An error leaves p as it was.
func (p *Policy) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*p = parsed
	}
	return err
}
