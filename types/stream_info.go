package types

import (
	"time"

	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/stream"
)

// XInfo is what [XInfoStream] and [XInfoStreamFull] have in common.
type XInfo struct {
	Length       int64
	Chunks       int64
	FirstID      XID   // of the first entry, or zero
	LastID       XID   // the ID that the next entry will exceed
	MaxDeletedID XID   // the greatest ID that XDel has removed
	EntriesAdded int64 // how many entries the stream has ever had
}

func streamInfo(s *stream.Stream) XInfo {
	m := s.Marks()
	return XInfo{s.Len(), s.Chunks(), XID(s.First()), XID(m.Last), XID(m.MaxDeleted), m.Added}
}

// XInfoStream describes a stream.
type XInfoStream struct {
	XInfo
	Groups      int64
	First, Last Maybe[XEntry]
}

// XInfoStream describes a stream. A missing key is ErrNotFound.
func (c Commands) XInfoStream(key string) (info XInfoStream, err error) {
	var k keyspace.Key
	s, err := c.openStream(&k, key, keyspace.Read)
	if err != nil {
		return info, err
	}
	defer k.Close(&err)
	if info.XInfo, info.Groups = streamInfo(s), s.GroupCount(); s.Len() > 0 {
		info.First = Maybe[XEntry]{streamRange(s, stream.ID{}, stream.MaxID(), 1, false)[0], true}
		info.Last = Maybe[XEntry]{streamRange(s, stream.ID{}, stream.MaxID(), 1, true)[0], true}
	}
	return info, nil
}

// XGroup describes a consumer group.
type XGroup struct {
	Name            string
	Consumers       int64
	Pending         int64
	LastDeliveredID XID
	// EntriesRead is how many entries were ever added up to LastDeliveredID, and Lag how many are yet to be delivered.
	// They can be unknown after the group was set to an ID in mid-stream, or an entry ahead of it was deleted.
	EntriesRead, Lag Maybe[int64]
}

func streamGroupInfo(s *stream.Stream, g *stream.Group) XGroup {
	at := g.Position()
	info := XGroup{Name: g.Name(), Consumers: g.ConsumerCount(), Pending: g.PendingCount(), LastDeliveredID: XID(at.Last)}
	if at.Read != stream.Unknown {
		info.EntriesRead = Maybe[int64]{at.Read, true}
	}
	if lag, known := s.Lag(at); known {
		info.Lag = Maybe[int64]{lag, true}
	}
	return info
}

// XInfoGroups describes a stream's groups, in the order of their names. A missing key is ErrNotFound.
func (c Commands) XInfoGroups(key string) (groups []XGroup, err error) {
	var k keyspace.Key
	s, err := c.openStream(&k, key, keyspace.Read)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	for g := range s.Groups() {
		groups = append(groups, streamGroupInfo(s, g))
	}
	return groups, nil
}

// XConsumer describes a consumer.
type XConsumer struct {
	Name     string
	Pending  int64
	SeenAt   time.Time            // when it last tried to read or claim
	Idle     time.Duration        // since then
	ActiveAt time.Time            // when it last took or claimed a pending entry; zero if it never has
	Inactive Maybe[time.Duration] // since then
}

func streamConsumerInfo(consumer *stream.Consumer, now int64) XConsumer {
	a := consumer.Activity()
	info := XConsumer{Name: consumer.Name(), Pending: consumer.PendingCount(), SeenAt: time.UnixMilli(a.Seen), Idle: streamIdle(a.Seen, now)}
	if a.Active != stream.Unknown {
		info.ActiveAt, info.Inactive = time.UnixMilli(a.Active), Maybe[time.Duration]{streamIdle(a.Active, now), true}
	}
	return info
}

// XInfoConsumers describes a group's consumers, in the order of their names. A missing key or group is ErrNoGroup.
func (c Commands) XInfoConsumers(key, group string) (consumers []XConsumer, err error) {
	var k keyspace.Key
	_, g, err := c.openGroup(&k, key, group, keyspace.Read)
	if err != nil {
		return nil, err
	}
	defer k.Close(&err)
	for consumer := range g.Consumers() {
		consumers = append(consumers, streamConsumerInfo(consumer, k.Now()))
	}
	return consumers, nil
}

// XInfoStreamFull describes a stream with its entries and groups.
type XInfoStreamFull struct {
	XInfo
	Entries []XEntry
	Groups  []XGroupFull
}

// XGroupFull describes a group with its pending entries and consumers.
type XGroupFull struct {
	XGroup
	PendingEntries []XPendingEntry
	Members        []XConsumerFull
}

// XConsumerFull describes a consumer with its pending entries.
type XConsumerFull struct {
	XConsumer
	PendingEntries []XPendingEntry
}

// XInfoStreamFull describes all of a stream at one instant. Each list of entries has only the first count, unless that
// is 0. A missing key is ErrNotFound.
func (c Commands) XInfoStreamFull(key string, count int64) (info XInfoStreamFull, err error) {
	if count, err = streamCount(count); err != nil {
		return info, err
	}
	var k keyspace.Key
	s, err := c.openStream(&k, key, keyspace.Read)
	if err != nil {
		return info, err
	}
	defer k.Close(&err)
	info.XInfo, info.Entries = streamInfo(s), streamRange(s, stream.ID{}, stream.MaxID(), count, false)
	for g := range s.Groups() {
		group := XGroupFull{XGroup: streamGroupInfo(s, g), PendingEntries: streamPending(g, nil, XPendingArgs{Count: count}, k.Now())}
		for consumer := range g.Consumers() {
			pending := streamPending(g, consumer, XPendingArgs{Count: count}, k.Now())
			group.Members = append(group.Members, XConsumerFull{streamConsumerInfo(consumer, k.Now()), pending})
		}
		info.Groups = append(info.Groups, group)
	}
	return info, nil
}
