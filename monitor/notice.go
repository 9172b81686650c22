package monitor

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// A kind of request stands out once it is this many of a loader's recent ones, and this share of them.
	notableCount = 100
	notableShare = 0.3

	// A key is hot from this many uses a second, if those are this share of all.
	hotRate  = 100
	hotShare = 0.1

	bigBytes = 1 << 20
)

// A notice is something that an operator should see first.
type notice struct {
	Title   string
	Subject string // a key or a name, apart from Text so that the page can isolate it
	Text    string
	Severe  bool // something is failing, rather than being absorbed
}

// notices returns what stands out, the severe first.
func (s *status) notices() []notice {
	all := []notice{}
	if s.Persist != nil && s.Persist.Failure != "" {
		all = append(all, notice{"Persistence is failing", "", s.Persist.Failure, true})
	}
	for _, b := range s.Backends {
		if b.Open {
			all = append(all, notice{"Breaker open", b.Name, "Only probes get through to the source.", true})
		}
		if b.Degraded {
			all = append(all, notice{"Degraded", b.Name, "Only essential loaders may load.", true})
		}
	}
	for _, t := range s.Tiers {
		if !t.InTouch || t.Open {
			all = append(all, notice{"Out of touch", t.Name, "The shared tier cannot be reached.", true})
		}
	}
	for _, l := range s.Loaders {
		all = append(all, l.notices()...)
	}
	if len(s.HotKeys) > 0 && s.IsHot(s.HotKeys[0]) {
		k := s.HotKeys[0]
		all = append(all, notice{"Hot key", k.Key, "It is used about " + short(k.PerSecond) + " times a second.", false})
	}
	if len(s.BigKeys) > 0 && s.IsBig(s.BigKeys[0].Memory) {
		k := s.BigKeys[0]
		all = append(all, notice{"Big key", k.Key, fmt.Sprintf("This %s takes %s.", k.Type, size(float64(k.Memory))), false})
	}
	slices.SortStableFunc(all, func(a, b notice) int { return cmp.Compare(oneIf(b.Severe), oneIf(a.Severe)) })
	return all
}

// IsHot reports whether a key stands out. The keys' rates include writes, so they can add up to more than the hits.
func (s *status) IsHot(k hotKey) bool {
	listed := 0.0
	for _, other := range s.HotKeys {
		listed += other.PerSecond
	}
	return k.PerSecond >= max(hotRate, hotShare*max(listed, s.Recent.Hits))
}

// IsBig reports whether a key of this size stands out.
func (*status) IsBig(bytes int64) bool { return bytes >= bigBytes }

func (l loader) notices() (all []notice) {
	e, requests := l.recent, l.recent.sum()
	add := func(title string, n int64, what string, severe bool) {
		text := fmt.Sprintf("%s of %s requests in the last %.0f s %s.", whole(n), whole(requests), recentSpan.Seconds(), what)
		all = append(all, notice{title, l.Name, text, severe})
	}
	notable := func(n int64) bool { return n >= notableCount && ratio(n, requests) >= notableShare }

	if n := e[endError]; n > 0 {
		add("Errors", n, "got no answer", true)
	}
	if n := e[endBackup] + e[endFallback]; n > 0 {
		add("Source in trouble", n, "got a backup or a fallback", true)
	}
	if n := e[endNull] + e[endInvalid] + e[endBloom]; notable(n) {
		add("Flood", n, "were for absent keys, and were stopped", false)
	}
	if n := e[endShared]; notable(n) {
		add("Stampede", n, "joined a load under way", false)
	}
	if n := e[endSource]; notable(n) {
		add("Many misses", n, "reached the source", false)
	}
	return all
}
