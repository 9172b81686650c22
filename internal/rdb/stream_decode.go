package rdb

import (
	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/stream"
)

func (r *reader) id() stream.ID { return stream.ID{Ms: r.length(), Seq: r.length()} }

func (r *reader) rawID() stream.ID { return stream.ID{Ms: r.bigEndian(8), Seq: r.bigEndian(8)} }

func (r *reader) stream(form uint64) Value {
	s := new(stream.Stream)
	for range r.each {
		r.node(s)
	}
	r.check(r.count() == s.Len(), "the stream has the wrong length")
	marks := stream.Marks{Last: r.id(), Added: s.Len()}
	if form >= typeStream2 {
		r.id() // of the first entry
		marks.MaxDeleted, marks.Added = r.id(), r.count()
	}
	if r.check(!marks.Last.Less(s.Top()), "an entry is past the stream's last ID") {
		s.SetMarks(nil, marks)
	}
	for range r.each {
		r.group(s, form)
	}
	if form >= typeStream4 {
		r.skipProducers()
	}
	return Value{Kind: cell.Stream, Cell: cell.Cell{Large: s}}
}

func (r *reader) node(s *stream.Stream) {
	key := r.inner()
	r.check(len(key.data) == idSize, "a stream's node has no ID")
	first, in := key.rawID(), r.listpack()
	r.integer(in) // the counts of live and deleted entries
	r.integer(in)
	var names, fields []string
	for n := r.integer(in); n > 0 && r.ok(); n-- {
		names = append(names, in.next())
	}
	for r.integer(in); in.more(); r.integer(in) {
		flags := r.integer(in)
		id := stream.ID{Ms: first.Ms + uint64(r.integer(in)), Seq: first.Seq + uint64(r.integer(in))}
		if fields = fields[:0]; flags&entryShares != 0 {
			for _, name := range names {
				r.expand(int64(len(name)))
				fields = append(fields, name, in.next())
			}
		} else {
			for n := r.integer(in); n > 0 && r.ok(); n-- {
				fields = append(fields, in.next(), in.next())
			}
		}
		if flags&entryDeleted == 0 && r.check(len(fields) > 0 && s.Marks().Last.Less(id), "an entry is empty or out of order") {
			s.Append(nil, id, fields)
		}
	}
}

func (r *reader) group(s *stream.Stream, form uint64) {
	name, at := r.string(), stream.Position{Last: r.id(), Read: stream.Unknown}
	if form >= typeStream2 {
		at.Read = int64(r.length())
	}
	if !r.check(s.Group(name) == nil && at.Read >= stream.Unknown, "a group comes twice, or has a negative count") {
		return
	}
	s.AddGroup(nil, name, at)
	unowned := map[stream.ID]stream.Delivery{}
	for range r.each {
		id := r.rawID()
		_, twice := unowned[id]
		r.check(!twice && id != stream.ID{}, "a pending entry comes twice, or has no ID")
		unowned[id] = stream.Delivery{At: r.signed(8), Count: r.count()}
	}
	for range r.each {
		r.consumer(s.Group(name), form, unowned)
	}
	r.check(len(unowned) == 0 && (form < typeStream5 || r.length() == 0), "a pending entry has no owner")
}

func (r *reader) consumer(g *stream.Group, form uint64, unowned map[stream.ID]stream.Delivery) {
	name, seen := r.string(), r.signed(8)
	activity := stream.Activity{Seen: seen, Active: seen}
	if form >= typeStream3 {
		activity.Active = r.signed(8)
	}
	if !r.check(g.Consumer(name) == nil, "a consumer comes twice") {
		return
	}
	owner := g.AddConsumer(nil, name, activity)
	for range r.each {
		id := r.rawID()
		if d, found := unowned[id]; r.check(found, "a consumer has an entry that is not pending for it") {
			delete(unowned, id)
			d.Owner = owner
			g.Deliver(nil, id, d)
		}
	}
}

// skipProducers passes over what XADD's IDMP option remembers, which Seawall does not have.
func (r *reader) skipProducers() {
	r.length() // for how long, and how many
	r.length()
	for range r.each {
		r.string()
		for range r.each {
			r.string()
			r.id()
		}
	}
	r.length() // two statistics
	r.length()
}
