package expire_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/expire"
)

func TestManualRunsDueTimersInOrder(t *testing.T) {
	clock := expire.NewManual(time.Unix(0, 0))
	var ran []string
	after := func(d time.Duration, name string) expire.Timer {
		return clock.AfterFunc(d, func() { ran = append(ran, name) })
	}
	after(2*time.Second, "second")
	after(2*time.Second, "third")
	first := after(time.Hour, "first")
	stopped := after(time.Second, "stopped")
	after(3*time.Second, "late")

	assert.True(t, first.Reset(time.Second))
	assert.True(t, stopped.Stop())
	assert.False(t, stopped.Stop())
	clock.Advance(-time.Hour)
	assert.Empty(t, ran)
	clock.Advance(2 * time.Second)
	assert.Equal(t, []string{"first", "second", "third"}, ran)
	assert.False(t, first.Stop())
	assert.Equal(t, time.Unix(2, 0), clock.Now())
}

func TestJitterOnlyShortens(t *testing.T) {
	shortest, longest := time.Hour, time.Duration(0)
	for range 10_000 {
		d := expire.Jitter(100*time.Second, 0.1)
		shortest, longest = min(shortest, d), max(longest, d)
		assert.Positive(t, expire.Jitter(1, 7))
	}
	assert.True(t, 90*time.Second <= shortest && shortest < 91*time.Second, shortest)
	assert.True(t, 99*time.Second < longest && longest <= 100*time.Second, longest)

	for _, ttl := range []time.Duration{0, -1} {
		assert.Equal(t, ttl, expire.Jitter(ttl, 0.5))
	}
	for _, share := range []float64{0, -1, math.NaN()} {
		assert.Equal(t, time.Hour, expire.Jitter(time.Hour, share))
	}
}

func ExampleManual() {
	clock := expire.NewManual(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	clock.AfterFunc(time.Minute, func() { fmt.Println("a minute has passed") })
	clock.Advance(time.Hour)
	fmt.Println(clock.Now().Format(time.Kitchen))
	// Output:
	// a minute has passed
	// 1:00AM
}

func ExampleJitter() {
	ttl := expire.Jitter(10*time.Minute, 0.1)
	fmt.Println(9*time.Minute <= ttl && ttl <= 10*time.Minute)
	// Output: true
}
