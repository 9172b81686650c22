package monitor

import (
	"encoding/json"

	"github.com/seawall/seawall/guard"
)

// The places where a loader's request can end, in the order in which it passes them.
const (
	endHit = iota
	endNull
	endInvalid
	endBloom
	endShared
	endTier
	endSource
	endBackup
	endFallback
	endError
	endCount
)

// endNames has each place's name in JSON, in metrics and in the style sheet, its label and what it means.
var endNames = [endCount]struct{ ID, Label, Meaning string }{
	endHit:      {"hit", "Hit", "Answered by a fresh value"},
	endNull:     {"null_hit", "Null marker", "Answered by a remembered not-found"},
	endInvalid:  {"invalid", "Invalid key", "Stopped by the loader's Valid"},
	endBloom:    {"filtered", "Bloom filter", "Stopped because the source has no such key"},
	endShared:   {"shared_load", "Shared load", "Joined a load that was under way"},
	endTier:     {"tier", "Shared tier", "Answered by the shared tier"},
	endSource:   {"source", "Source", "Started a load"},
	endBackup:   {"backup", "Backup", "Answered by an expired value, as the source failed or was slow"},
	endFallback: {"fallback", "Fallback", "Answered by the loader's Fallback"},
	endError:    {"error", "Error", "Got no answer"},
}

// ends counts requests by where they ended. Each finished request is in exactly one place.
type ends [endCount]int64

func endsOf(s guard.Stats) ends {
	return ends{
		endHit: s.Hits, endNull: s.NullHits, endInvalid: s.Invalid, endBloom: s.Filtered,
		endShared: s.Ends.Shared, endTier: s.Ends.Tier, endSource: s.Ends.Source,
		endBackup: s.Ends.Backup, endFallback: s.Ends.Fallback, endError: s.Ends.Error,
	}
}

func (e ends) plus(f ends) ends {
	for i := range e {
		e[i] += f[i]
	}
	return e
}

func (e ends) since(f ends) ends {
	for i := range e {
		e[i] = max(0, e[i]-f[i])
	}
	return e
}

func (e ends) sum() (n int64) {
	for _, count := range e {
		n += count
	}
	return n
}

// MarshalJSON writes an object, by the places' names.
func (e ends) MarshalJSON() ([]byte, error) {
	named := make(map[string]int64, len(e))
	for i, count := range e {
		named[endNames[i].ID] = count
	}
	return json.Marshal(named)
}

// A split is a bar of where a loader's requests ended.
type split struct {
	Period   string
	Requests int64
	Parts    []part
}

type part struct {
	ID, Label, Meaning string
	Start, Share       float64
	Total              int64 // since the loader was made
}

// splitOf divides the last minute's requests, or if there were none, all so far.
func splitOf(l loader) split {
	total := endsOf(l.Stats)
	shown, period := l.LastMinute, "in the last minute"
	if shown.sum() == 0 {
		shown, period = total, "so far"
	}
	s, start := split{Period: period, Requests: shown.sum()}, 0.0
	for i, name := range endNames {
		share := ratio(shown[i], s.Requests)
		s.Parts = append(s.Parts, part{name.ID, name.Label, name.Meaning, start, share, total[i]})
		start += share
	}
	return s
}
