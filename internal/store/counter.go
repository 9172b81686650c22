package store

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Counter is a sum that many goroutines raise without sharing a cache line.
type Counter struct {
	stripes []stripe
	lane    uint8
}

// A stripe is one cache line, with a lane for each of the counters that were made together.
type stripe [lanes]atomic.Int64

const lanes = 8

// NewCounters returns a function that makes counters at zero. Every eight take the memory of one.
func NewCounters() func() Counter {
	var last Counter
	return func() Counter {
		if last.lane = (last.lane + 1) % lanes; last.lane == 1 {
			last.stripes = make([]stripe, 1<<bits.Len(uint(min(16*runtime.GOMAXPROCS(0), 512)-1)))
		}
		return last
	}
}

// Inc adds one, and returns the count of the stripe that it went to, by which the caller can sample.
func (c Counter) Inc() int64 {
	// Goroutines have different stacks, so a local's address is a free and steady way to tell them apart.
	var local byte
	i := uint32(uintptr(unsafe.Pointer(&local))>>11) * 0x9e3779b1 >> 23
	return c.stripes[int(i)&(len(c.stripes)-1)][c.lane%lanes].Add(1)
}

// Load returns the sum.
func (c Counter) Load() int64 {
	var sum int64
	for i := range c.stripes {
		sum += c.stripes[i][c.lane].Load()
	}
	return sum
}
