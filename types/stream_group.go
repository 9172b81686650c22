package types

import (
	"errors"
	"fmt"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
	"github.com/seawall/seawall/internal/stream"
)

var (
	// ErrNoGroup means that a consumer group is missing, or its stream is. It is also an ErrNotFound.
	ErrNoGroup = errs.ErrNoGroup
	// ErrGroupExists means that the stream already has a consumer group of that name.
	ErrGroupExists = errs.ErrGroupExists
)

// XGroupStart is where a group reads on from. The zero value is the beginning of the stream.
type XGroupStart struct {
	After       XID          // deliver what comes after this ID
	New         bool         // or else deliver only what is added from now on, as Redis's "$" does
	EntriesRead Maybe[int64] // how many entries were ever added up to there, from which the group's lag follows
}

func (a XGroupStart) position(s *stream.Stream) (stream.Position, error) {
	at := stream.Position{Last: stream.ID(a.After), Read: stream.Unknown}
	if a.New {
		if a.After != (XID{}) {
			return at, fmt.Errorf("%w: only one of New and After can be set", errs.ErrInvalid)
		}
		at.Last = s.Marks().Last
	}
	if a.EntriesRead.OK {
		if at.Read = a.EntriesRead.Value; at.Read < 0 {
			return at, fmt.Errorf("%w: EntriesRead %d is negative", errs.ErrInvalid, at.Read)
		}
	}
	return at, nil
}

// XGroupCreate adds a consumer group. It returns ErrNotFound for a missing key, and ErrGroupExists if the name is taken.
func (c Commands) XGroupCreate(key, group string, start XGroupStart) error {
	return c.createGroup(key, group, start, false)
}

// XGroupCreateMkStream is [Commands.XGroupCreate], but creates an empty stream if the key is missing.
func (c Commands) XGroupCreateMkStream(key, group string, start XGroupStart) error {
	return c.createGroup(key, group, start, true)
}

func (c Commands) createGroup(key, group string, start XGroupStart, mkStream bool) (err error) {
	growth, err := measure(stream.GroupCost, group)
	if err != nil {
		return err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Stream, keyspace.Write); err != nil {
		return err
	}
	defer k.Close(&err)
	s := stream.Of(&k.Cell)
	if s == nil {
		if !mkStream {
			return errs.ErrNotFound
		}
		s, growth = new(stream.Stream), growth+streamCost
	}
	at, err := start.position(s)
	if err != nil {
		return err
	}
	if s.Group(group) != nil {
		return errs.ErrGroupExists
	}
	if err := k.Reserve(growth); err != nil {
		return err
	}
	k.Cell.Large = s
	s.AddGroup(k.Cell.Rec, group, at)
	k.Notify("xgroup-create")
	return nil
}

// XGroupSetID moves a group, and leaves its pending entries alone. A missing key or group is ErrNoGroup.
func (c Commands) XGroupSetID(key, group string, start XGroupStart) (err error) {
	var k keyspace.Key
	s, g, err := c.openGroup(&k, key, group, keyspace.Write)
	if err != nil {
		return err
	}
	defer k.Close(&err)
	at, err := start.position(s)
	if err != nil {
		return err
	}
	g.SetPosition(k.Cell.Rec, at)
	k.Notify("xgroup-setid")
	return nil
}

// XGroupDestroy removes a group with its consumers and pending entries, and reports whether it was there. A missing key
// is ErrNotFound.
func (c Commands) XGroupDestroy(key, group string) (destroyed bool, err error) {
	var k keyspace.Key
	s, err := c.openStream(&k, key, keyspace.Write)
	if err != nil {
		return false, err
	}
	defer k.Close(&err)
	g := s.Group(group)
	if g != nil {
		g.Drop(k.Cell.Rec)
		k.Notify("xgroup-destroy")
	}
	return g != nil, nil
}

// XGroupCreateConsumer adds a consumer, and reports whether it was new. A missing key or group is ErrNoGroup.
func (c Commands) XGroupCreateConsumer(key, group, consumer string) (created bool, err error) {
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Write)
	if err != nil {
		return false, err
	}
	defer k.Close(&err)
	if g.Consumer(consumer) != nil {
		return false, nil
	}
	_, err = streamConsumer(&k, g, consumer, 0)
	return err == nil, err
}

// XGroupDelConsumer removes a consumer, and returns how many pending entries it had; those are pending no more. A
// missing key or group is ErrNoGroup.
func (c Commands) XGroupDelConsumer(key, group, consumer string) (pending int64, err error) {
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Write)
	if err != nil {
		return 0, err
	}
	defer k.Close(&err)
	if member := g.Consumer(consumer); member != nil {
		pending = member.PendingCount()
		g.DropConsumer(k.Cell.Rec, member)
		k.Notify("xgroup-delconsumer")
	}
	return pending, nil
}

// XAck ends entries' being pending in a group, and returns how many were: 0 for a missing key or group.
func (c Commands) XAck(key, group string, ids ...XID) (acked int64, err error) {
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Write)
	if errors.Is(err, errs.ErrNoGroup) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer k.Close(&err)
	for _, id := range ids {
		if g.Ack(k.Cell.Rec, stream.ID(id)) {
			acked++
		}
	}
	return acked, nil
}

// openGroup is openAs for a group that must exist.
func (c Commands) openGroup(k *keyspace.Key, key, group string, access keyspace.Access) (s *stream.Stream, g *stream.Group, err error) {
	if err := c.openAs(k, key, cell.Stream, access); err != nil {
		return nil, nil, err
	}
	if s = stream.Of(&k.Cell); s != nil {
		g = s.Group(group)
	}
	if g == nil {
		err = fmt.Errorf("%w: %.64q of key %.64q", errs.ErrNoGroup, group, key)
		k.Close(&err)
	}
	return s, g, err
}

// streamConsumer is streamSee, if there is room for the consumer and for so many more pending entries.
func streamConsumer(k *keyspace.Key, g *stream.Group, name string, pending int) (*stream.Consumer, error) {
	growth := int64(pending) * stream.PendingCost
	if g.Consumer(name) == nil {
		if err := store.CheckSize("consumer's name", int64(len(name))); err != nil {
			return nil, err
		}
		growth += stream.ConsumerCost + int64(len(name))
	}
	if err := k.Reserve(growth); err != nil {
		return nil, err
	}
	return streamSee(k, g, name), nil
}

// streamSee returns a consumer, which it creates if need be, and notes that it was heard of.
func streamSee(k *keyspace.Key, g *stream.Group, name string) *stream.Consumer {
	consumer := g.Consumer(name)
	if consumer == nil {
		k.Notify("xgroup-createconsumer")
		return g.AddConsumer(k.Cell.Rec, name, stream.Activity{Seen: k.Now(), Active: stream.Unknown})
	}
	g.SetActivity(k.Cell.Rec, consumer, stream.Activity{Seen: k.Now(), Active: consumer.Activity().Active})
	return consumer
}

// streamDeliver gives a pending entry to a consumer, and notes that it was active.
func streamDeliver(k *keyspace.Key, g *stream.Group, id stream.ID, d stream.Delivery) {
	g.Deliver(k.Cell.Rec, id, d)
	g.SetActivity(k.Cell.Rec, d.Owner, stream.Activity{Seen: k.Now(), Active: k.Now()})
}
