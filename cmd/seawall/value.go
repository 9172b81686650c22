package main

import (
	"cmp"
	"slices"

	"github.com/seawall/seawall/types"
)

type (
	hashField struct {
		Field   text   `json:"field"`
		Value   text   `json:"value"`
		Expires *int64 `json:"expires,omitempty"`
	}
	scoredMember struct {
		Member text  `json:"member"`
		Score  score `json:"score"`
	}
	streamValue struct {
		Entries      []streamEntry `json:"entries"`
		LastID       string        `json:"last_id"`
		MaxDeletedID string        `json:"max_deleted_id"`
		EntriesAdded int64         `json:"entries_added"`
		Groups       []streamGroup `json:"groups"`
	}
	streamEntry struct {
		ID     string `json:"id"`
		Fields []text `json:"fields"`
	}
	streamGroup struct {
		Name            text       `json:"name"`
		LastDeliveredID string     `json:"last_delivered_id"`
		EntriesRead     *int64     `json:"entries_read,omitempty"`
		Consumers       []consumer `json:"consumers"`
	}
	consumer struct {
		Name    text       `json:"name"`
		Seen    *int64     `json:"seen,omitempty"`
		Active  *int64     `json:"active,omitempty"`
		Pending []delivery `json:"pending"`
	}
	delivery struct {
		ID         string `json:"id"`
		Delivered  int64  `json:"delivered"`
		Deliveries int64  `json:"deliveries"`
	}
)

// valueOf returns the contents of a key of this type, for package json.
func valueOf(c types.Commands, key, kind string) (any, error) {
	switch kind {
	case "hash":
		return hashOf(c, key)
	case "list":
		elements, err := c.LRange(key, 0, -1)
		return texts(elements), err
	case "set":
		members, err := c.SMembers(key)
		slices.Sort(members)
		return texts(members), err
	case "zset":
		members, err := c.ZRangeWithScores(key, types.ZSpan{})
		return each(members, func(z types.Z) scoredMember { return scoredMember{text(z.Member), score(z.Score)} }), err
	case "stream":
		info, err := c.XInfoStreamFull(key, 0)
		entries := each(info.Entries, func(e types.XEntry) streamEntry { return streamEntry{e.ID.String(), texts(e.Fields)} })
		return streamValue{entries, info.LastID.String(), info.MaxDeletedID.String(), info.EntriesAdded, each(info.Groups, groupOf)}, err
	}
	value, err := c.Get(key)
	return text(value), err
}

func hashOf(c types.Commands, key string) ([]hashField, error) {
	fields, err := c.HFields(key)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(fields, func(a, b types.HashField) int { return cmp.Compare(a.Name, b.Name) })
	deadlines, err := c.HExpireTime(key, each(fields, func(f types.HashField) string { return f.Name })...)
	shown := make([]hashField, len(deadlines))
	for i, deadline := range deadlines {
		shown[i] = hashField{text(fields[i].Name), text(fields[i].Value), millis(deadline.Value)}
	}
	return shown, err
}

func groupOf(g types.XGroupFull) streamGroup {
	group := streamGroup{Name: text(g.Name), LastDeliveredID: g.LastDeliveredID.String(), Consumers: each(g.Members, consumerOf)}
	if g.EntriesRead.OK {
		group.EntriesRead = &g.EntriesRead.Value
	}
	return group
}

func consumerOf(c types.XConsumerFull) consumer {
	pending := each(c.PendingEntries, func(p types.XPendingEntry) delivery {
		return delivery{p.ID.String(), p.DeliveredAt.UnixMilli(), p.Deliveries}
	})
	return consumer{text(c.Name), millis(c.SeenAt), millis(c.ActiveAt), pending}
}
