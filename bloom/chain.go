package bloom

import (
	"encoding/binary"
	"slices"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	minLayerKeys = 128     // a smaller layer strays too far from its calculated rate
	maxLayerKeys = 1 << 25 // keeps a layer's bits countable in 32 bits
)

// A chain is a filter that grows: when its newest layer is full it starts one of twice the capacity. Layer i, counting
// from 1, gets 1/(i(i+1)) of the false-positive rate, and those shares sum to less than 1 for any number of layers.
//
// Concurrent calls of has are safe; add needs the chain to itself.
type chain struct {
	layers []*bloom.BloomFilter
	rate   float64
	keys   int
	room   int // left in the newest layer
	next   int // capacity of the next layer
}

// newChain returns a chain that allocates its first layer when it gets its first key.
func newChain(capacity int, rate float64) *chain {
	return &chain{rate: rate, next: capacity}
}

// withHeadroom allows for growth, and for the uneven spread of keys over shards.
func withHeadroom(keys int) int { return keys + keys/8 }

func (c *chain) add(hash uint64) {
	if c.has(hash) {
		return
	}
	if c.room == 0 {
		i := float64(len(c.layers) + 1)
		c.room = min(max(c.next, minLayerKeys), maxLayerKeys)
		c.next = 2 * c.room
		c.layers = append(c.layers, bloom.NewWithEstimates(uint(c.room), c.rate/(i*(i+1))))
	}
	data := encode(hash)
	c.layers[len(c.layers)-1].Add(data[:])
	c.room--
	c.keys++
}

func (c *chain) has(hash uint64) bool {
	data := encode(hash)
	for _, layer := range slices.Backward(c.layers) {
		if layer.Test(data[:]) {
			return true
		}
	}
	return false
}

func (c *chain) bytes() int64 {
	var bits int64
	for _, layer := range c.layers {
		bits += int64(layer.Cap())
	}
	return bits / 8
}

func encode(hash uint64) (data [8]byte) {
	binary.LittleEndian.PutUint64(data[:], hash)
	return data
}
