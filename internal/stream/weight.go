package stream

import "github.com/seawall/seawall/internal/num"

// A chunk's weight is the size that its entries would have as a node of Redis, which is a listpack. Chunks end where
// those nodes do, so that approximate trimming removes the same entries.

// accepts reports whether the chunk has room for another entry.
func (c *chunk) accepts(fields []string) bool {
	weight := int64(c.weight)
	for _, s := range fields {
		weight += int64(len(s))
	}
	return c.slots < maxSlots && weight < maxWeight
}

// weigh returns what an entry adds to the chunk's weight. Weights past the limit need not be told apart.
func (c *chunk) weigh(id ID, fields []string, shared bool) int {
	const flags, frame = 2, 13 // the frame: a header, two counts, the end of the names, the end of the node
	pairs := int64(len(fields) / 2)
	weight := flags + intWeight(int64(id.Ms-c.base.Ms)) + intWeight(int64(id.Seq-c.base.Seq))
	for i := 0; i < len(fields); i += 2 {
		if weight += stringWeight(fields[i+1]); !shared {
			weight += stringWeight(fields[i])
		}
	}
	switch {
	case shared:
		weight += intWeight(pairs + 3)
	case c.slots == 0:
		weight += frame + intWeight(pairs) + intWeight(pairs+3)
	default:
		weight += intWeight(pairs) + intWeight(2*pairs+4)
	}
	return min(weight, maxWeight)
}

func intWeight(n int64) int {
	switch magnitude := n ^ n>>63; {
	case uint64(n) < 1<<7:
		return 2
	case magnitude < 1<<12:
		return 3
	case magnitude < 1<<15:
		return 4
	case magnitude < 1<<23:
		return 5
	case magnitude < 1<<31:
		return 6
	}
	return 10
}

func stringWeight(s string) int {
	if s != "" && s[0] <= '9' {
		if n, err := num.ParseInt(s); err == nil {
			return intWeight(n)
		}
	}
	switch {
	case len(s) < 64:
		return len(s) + 2
	case len(s) < 126:
		return len(s) + 3
	}
	return len(s) + 4
}
