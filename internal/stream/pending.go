package stream

import "github.com/seawall/seawall/internal/change"

// Delivery is the state of a pending entry: one that was delivered and not acknowledged. The entry itself may be gone.
type Delivery struct {
	Owner *Consumer
	At    int64 // the last time, in Unix milliseconds
	Count int64
}

// PendingCount returns the number of pending entries.
func (g *Group) PendingCount() int64 { return g.pending.len }

// PendingBounds returns the least and the greatest pending ID, or zero IDs.
func (g *Group) PendingBounds() (first, last ID) {
	return g.pending.first().key, g.pending.floor(MaxID()).key
}

// NextPending returns the least pending ID from start on, or the zero ID.
func (g *Group) NextPending(start ID) (next ID) {
	g.pending.ascend(start, func(id ID, _ Delivery) bool {
		next = id
		return false
	})
	return next
}

// Delivery returns the state of a pending entry.
func (g *Group) Delivery(id ID) (Delivery, bool) { return g.pending.get(id) }

// Pending visits the pending entries from start on: those of owner, unless that is nil. yield must not edit the group.
func (g *Group) Pending(owner *Consumer, start ID, yield func(ID, Delivery) bool) {
	if owner == nil {
		g.pending.ascend(start, yield)
		return
	}
	owner.pending.ascend(start, func(id ID, _ struct{}) bool {
		d, _ := g.pending.get(id)
		return yield(id, d)
	})
}

// PendingIDs yields the IDs of the consumer's pending entries, in order.
func (c *Consumer) PendingIDs(yield func(ID) bool) {
	c.pending.all(func(id ID, _ struct{}) bool { return yield(id) })
}

// Deliver makes an entry pending, or changes its state.
func (g *Group) Deliver(rec *change.Recorder, id ID, d Delivery) {
	old, was := g.pending.get(id)
	if rec != nil {
		if rec.Redo(g.pendingChange(id, d)); was {
			rec.Undo(g.pendingChange(id, old))
		} else {
			rec.Undo(g.ackChange(id))
		}
	}
	g.charge(g.pending.put(id, d))
	if old.Owner != d.Owner {
		if was {
			g.chargeConsumer(old.Owner, old.Owner.pending.remove(id))
		}
		g.chargeConsumer(d.Owner, d.Owner.pending.put(id, struct{}{}))
	}
}

// Ack ends an entry's being pending, and reports whether it was.
func (g *Group) Ack(rec *change.Recorder, id ID) bool {
	d, was := g.pending.get(id)
	if !was {
		return false
	}
	if rec != nil {
		rec.Redo(g.ackChange(id))
		rec.Undo(g.pendingChange(id, d))
	}
	g.charge(g.pending.remove(id))
	g.chargeConsumer(d.Owner, d.Owner.pending.remove(id))
	return true
}

func (g *Group) chargeConsumer(c *Consumer, bytes int64) {
	c.size += bytes
	g.charge(bytes)
}
