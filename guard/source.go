package guard

import (
	"context"
	"fmt"
)

// run asks for the call's keys. However that ends, the call lands.
func (c *call[K, V]) run() {
	var (
		l        = c.loader
		one      [1]arrival[K, V]
		arrivals = one[:]
		err      error
		returned bool
	)
	defer func() {
		if !returned {
			err = crashError("Load", recover())
			l.store.Logger().Error("seawall: a load crashed", "loader", l.config.Name, "error", err)
		}
		c.land(err, arrivals)
	}()
	if c.size > 1 {
		arrivals = make([]arrival[K, V], c.size)
	}
	if c.visit == nil { // or else the visit's epoch stands, as that is before its lease
		c.epoch = l.tagging.current()
	}
	if l.lag != nil {
		c.calledAt = l.store.Now()
	}
	if err = c.askSource(arrivals); err == nil {
		c.prepare(arrivals)
	}
	returned = true
}

// askSource fills in the value or the absence of each flight, in order.
func (c *call[K, V]) askSource(arrivals []arrival[K, V]) (err error) {
	l, f, a := c.loader, &c.first, &arrivals[0]
	ctx := context.Context(c.ctx)
	if c.values != nil {
		ctx = valuedContext{c.ctx, c.values}
	}
	l.counts.loads.Inc()
	switch {
	case f.old != nil:
		a.value, err = l.config.Reload(ctx, f.key, l.clone(f.old.Value.value))
	case c.batch || l.config.Load == nil:
		err = c.askMany(ctx, arrivals)
	default:
		a.value, err = l.config.Load(ctx, f.key)
	}
	switch {
	case err == nil || !isAbsent(err):
		return err
	case c.size > 1:
		return fmt.Errorf("seawall: LoadMany must leave absent keys out, and not say of %d keys: %s", c.size, err.Error())
	}
	*a = arrival[K, V]{absent: true}
	return nil
}

// askMany trusts no part of a map that comes with an error: a scan that broke off may have left a value half built.
func (c *call[K, V]) askMany(ctx context.Context, arrivals []arrival[K, V]) error {
	keys, listed := make([]K, 0, c.size), make(map[K]bool, c.size)
	for f := range c.flights {
		if !listed[f.key] { // a key has two flights if it was invalidated and read again while the batch filled
			keys, listed[f.key] = append(keys, f.key), true
		}
	}
	found, err := c.loader.config.LoadMany(ctx, keys)
	if err != nil {
		return err
	}
	i := 0
	for f := range c.flights { // not keys, which LoadMany may have sorted
		value, ok := found[f.key]
		arrivals[i].value, arrivals[i].absent = value, !ok
		i++
	}
	return nil
}

// prepare does the part of storing that runs the user's functions.
func (c *call[K, V]) prepare(arrivals []arrival[K, V]) {
	l, i := c.loader, 0
	for f := range c.flights {
		a := &arrivals[i]
		i++
		if !a.absent {
			a.value, a.spread = l.clone(a.value), c.spread
			l.prepare(f.key, a)
			l.filter.learn(f.key)
		}
		if c.visit != nil && c.visit.leases[f] != nil {
			l.encode(a)
		}
	}
}

// open releases the hold of the read that made the call, after copying values from that read's context.
func (c *call[K, V]) open(caller context.Context) {
	defer c.release()
	if l := c.loader; l.config.Context != nil {
		_ = l.shield("Context", func() { c.values = l.config.Context(caller, c.ctx) }) // the load does without
	}
}
