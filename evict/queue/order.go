package queue

import "github.com/seawall/seawall/evict"

// An order is a way to choose among the entries that a policy covers.
type order uint8

const (
	adaptive order = iota
	byRecency
	byFrequency
	byChance
	byDeadline
	byArrival
)

func orderOf(p evict.Policy) order {
	switch p {
	case evict.AllKeysLRU, evict.VolatileLRU:
		return byRecency
	case evict.AllKeysLFU, evict.VolatileLFU:
		return byFrequency
	case evict.AllKeysRandom, evict.VolatileRandom:
		return byChance
	case evict.VolatileTTL:
		return byDeadline
	case evict.FIFO:
		return byArrival
	default:
		return adaptive
	}
}
