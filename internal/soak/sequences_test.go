package soak

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seawall/seawall/types"
)

func wholeList(key string) command {
	return command{"LRANGE", []string{"0", "-1"},
		func(db types.Commands) string { return reply(db.LRange(key, 0, -1)) },
		func(v *value) expectation { return want(v.list) }}
}

func listCommand(d draw, s *slot) command {
	elements := d.members(s)
	switch n := d.IntN(6); {
	case len(s.value.list) > s.pick(12, 600):
		from := d.IntN(len(s.value.list))
		return command{"LTRIM", []string{itoa(from), "-1"},
			func(db types.Commands) string { return reply("OK", db.LTrim(s.key, int64(from), -1)) },
			func(v *value) expectation {
				v.list = v.list[min(from, len(v.list)):]
				return want("OK")
			}}
	case n == 0:
		return command{"LPOP", []string{},
			func(db types.Commands) string { return reply(db.LPop(s.key)) },
			func(v *value) expectation {
				if !v.exists() {
					return want(missing)
				}
				head := v.list[0]
				v.list = v.list[1:]
				return want(head)
			}}
	case n == 1:
		return command{"LREM", []string{"0", elements[0]},
			func(db types.Commands) string { return reply(db.LRem(s.key, 0, elements[0])) },
			func(v *value) expectation {
				before := len(v.list)
				v.list = slices.DeleteFunc(v.list, func(e string) bool { return e == elements[0] })
				return want(before - len(v.list))
			}}
	case n == 2:
		return command{"LPUSH", elements[:1],
			func(db types.Commands) string { return reply(db.LPush(s.key, elements[0])) },
			func(v *value) expectation {
				v.list = slices.Insert(v.list, 0, elements[0])
				return want(len(v.list))
			}}
	}
	return command{"RPUSH", elements,
		func(db types.Commands) string { return reply(db.RPush(s.key, elements...)) },
		func(v *value) expectation {
			v.list = append(v.list, elements...)
			return want(len(v.list))
		}}
}

const group = "group"

func wholeStream(key string) command {
	return command{"XRANGE", nil,
		func(db types.Commands) string { return reply(db.XRange(key, types.XRangeArgs{})) },
		func(v *value) expectation { return want(v.entries) }}
}

// ofGroup makes a command that is refused unless the stream has its group.
func ofGroup(name string, call func(types.Commands) string, model func(*value) expectation) command {
	return command{name, nil, call, func(v *value) expectation {
		if !v.grouped {
			return want(failed(types.ErrNoGroup))
		}
		return model(v)
	}}
}

func pendingEntries(key string) command {
	return ofGroup("XPENDING",
		func(db types.Commands) string {
			entries, err := db.XPendingExt(key, group, types.XPendingArgs{})
			pending := map[uint64]string{}
			for _, e := range entries {
				pending[e.ID.Ms] = e.Consumer
			}
			return reply(pending, err)
		},
		func(v *value) expectation { return want(v.pending) })
}

func readGroup(key, consumer string) command {
	const count = 8
	return ofGroup("XREADGROUP",
		func(db types.Commands) string {
			args := types.XReadGroupArgs{Group: group, Consumer: consumer, Count: count}
			streams, err := db.XReadGroup(args, types.XFrom{Key: key, New: true})
			var entries []types.XEntry
			for _, s := range streams {
				entries = append(entries, s.Entries...)
			}
			return reply(entries, err)
		},
		func(v *value) expectation {
			var entries []types.XEntry
			for _, e := range v.entries {
				if e.ID.Ms > v.delivered && len(entries) < count {
					entries, v.delivered, v.pending[e.ID.Ms] = append(entries, e), e.ID.Ms, consumer
				}
			}
			return want(entries)
		})
}

func acknowledge(s *slot) command {
	ids, args := []types.XID{{Ms: 1}}, []string{group, "1-0"}
	for _, ms := range slices.Sorted(maps.Keys(s.value.pending))[:len(s.value.pending)/2] {
		ids, args = append(ids, types.XID{Ms: ms}), append(args, fmt.Sprint(ms, "-0"))
	}
	return command{"XACK", args,
		func(db types.Commands) string { return reply(db.XAck(s.key, group, ids...)) },
		func(v *value) expectation {
			before := len(v.pending)
			for _, id := range ids {
				delete(v.pending, id.Ms)
			}
			return want(before - len(v.pending))
		}}
}

func streamCommand(d draw, s *slot) command {
	switch n := d.IntN(16); {
	case n == 0:
		return command{"XGROUP CREATE", nil,
			func(db types.Commands) string {
				return reply("OK", db.XGroupCreateMkStream(s.key, group, types.XGroupStart{}))
			},
			func(v *value) expectation {
				if v.grouped {
					return want(failed(types.ErrGroupExists))
				}
				v.stream, v.grouped, v.pending = true, true, map[uint64]string{}
				return want("OK")
			}}
	case n == 1:
		return pendingEntries(s.key)
	case n == 2:
		return acknowledge(s)
	case n <= 4:
		return readGroup(s.key, "consumer"+itoa(d.IntN(3)))
	case n == 5 && len(s.value.entries) > 0:
		id := s.value.entries[d.IntN(len(s.value.entries))].ID
		return command{"XDEL", []string{id.String()},
			func(db types.Commands) string { return reply(db.XDel(s.key, id)) },
			func(v *value) expectation {
				before := len(v.entries)
				v.entries = slices.DeleteFunc(v.entries, func(e types.XEntry) bool { return e.ID == id })
				return want(before - len(v.entries))
			}}
	}
	entry := types.XEntry{ID: types.XID{Ms: uint64(d.serial())}, Fields: []string{"field", d.text(s.pick(20, 300))}}
	keep := s.pick(6, 120)
	return command{"XADD", append([]string{"MAXLEN", itoa(keep), entry.ID.String()}, entry.Fields...),
		func(db types.Commands) string {
			args := types.XAddArgs{ID: entry.ID, Trim: types.XTrimArgs{MaxLen: int64(keep)}}
			return reply(db.XAddArgs(s.key, args, entry.Fields...))
		},
		func(v *value) expectation {
			v.stream, v.entries = true, append(v.entries[max(0, len(v.entries)+1-keep):], entry)
			return want(entry.ID)
		}}
}
