package guard

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/store"
)

// Histogram is a distribution of durations. Each is measured on the cache's clock, so it is within a millisecond.
type Histogram struct {
	Count   int64
	Sum     time.Duration
	Buckets []Bucket // from 1 ms to 10 s
}

// Bucket counts the durations up to and including Limit, so also those of the buckets before it.
type Bucket struct {
	Limit time.Duration
	Count int64
}

// Quantile estimates the duration that the fraction q of all do not exceed. It is 0 if there are none, and at most the
// last bucket's Limit.
func (h Histogram) Quantile(q float64) time.Duration {
	if h.Count == 0 {
		return 0
	}
	rank := max(q, 0) * float64(h.Count)
	var below Bucket
	for _, b := range h.Buckets {
		if b.Count > below.Count && float64(b.Count) >= rank {
			return below.Limit + time.Duration(float64(b.Limit-below.Limit)*(rank-float64(below.Count))/float64(b.Count-below.Count))
		}
		below = b
	}
	return below.Limit
}

const bucketCount = 13

// bucketLimits are in milliseconds.
func bucketLimits() [bucketCount]int64 {
	return [...]int64{1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000}
}

// latencies is a Histogram in the making.
type latencies struct {
	instant store.Counter // of 0 ms: only these can be frequent enough for a shared cache line to show
	sum     atomic.Int64
	buckets [bucketCount + 1]atomic.Int64
}

func (h *latencies) observe(ms int64) {
	if ms <= 0 {
		h.instant.Inc()
		return
	}
	i, limits := 0, bucketLimits()
	for i < bucketCount && ms > limits[i] {
		i++
	}
	h.sum.Add(ms)
	h.buckets[i].Add(1)
}

func (h *latencies) histogram() Histogram {
	count, buckets := h.instant.Load(), make([]Bucket, bucketCount)
	for i, limit := range bucketLimits() {
		count += h.buckets[i].Load()
		buckets[i] = Bucket{time.Duration(limit) * time.Millisecond, count}
	}
	return Histogram{count + h.buckets[bucketCount].Load(), time.Duration(h.sum.Load()) * time.Millisecond, buckets}
}
