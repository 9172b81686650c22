package main

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/expire"
)

// pause writes the key that id gives for 0, 1 and so on, until done, and returns the 99.99th percentile in milliseconds.
func (c *storedCache) pause(id func(i int) int, done func(i int) bool) (float64, error) {
	waits := make([]float64, 0, 1<<21)
	for i := 0; i == 0 || !done(i); i++ {
		start := time.Now()
		if err := c.write(id(i)); err != nil {
			return 0, err
		}
		waits = append(waits, time.Since(start).Seconds()*1e3)
	}
	return quantile(waits, 0.9999), nil
}

func (c *storedCache) pauseDuring(work func() error, id func(i int) int) (float64, error) {
	var done atomic.Bool
	outcome := make(chan error)
	go func() {
		err := work()
		done.Store(true)
		outcome <- err
	}()
	pause, err := c.pause(id, func(int) bool { return done.Load() })
	return pause, errors.Join(err, <-outcome)
}

func (s settings) snapshotPause() (float64, error) {
	c, err := s.openStored(seawall.Options{}, s.ManyKeys)
	if err != nil {
		return 0, err
	}
	return c.pauseDuring(c.Save, func(i int) int { return i % s.ManyKeys })
}

func (s settings) resizePause() (float64, error) {
	c, err := s.openStored(seawall.Options{}, 0)
	if err != nil {
		return 0, err
	}
	return c.pause(func(i int) int { return i }, func(i int) bool { return i == s.ManyKeys })
}

func (s settings) expiryPause() (float64, error) {
	clock := expire.NewManual(time.Now())
	c, err := s.openStored(seawall.Options{Clock: clock}, s.ManyKeys)
	if err != nil {
		return 0, err
	}
	return c.pauseDuring(func() error {
		clock.Advance(ttl) // runs the sweep
		return nil
	}, func(i int) int { return s.ManyKeys + i%s.FewKeys })
}
