package main

import "fmt"

// A result is what one entrant scored.
type result struct {
	// figures has millions of operations a second for each round, or the one figure of a row that is not timed.
	figures []float64
	tally   tally
	note    string
}

// results are a row's, by entrant.
type results map[string]result

func (r results) figure(name string) float64 { return quantile(r[name].figures, 0.5) }

// ratio returns the median of the per-round ratios of a's figure to b's.
func (r results) ratio(a, b string) float64 { return quantile(ratios(r[a], r[b]), 0.5) }

// A target is what a row should reach.
type target struct {
	text string
	// met is nil if the row is only for information.
	met func(results) bool
	// peer, if set, is the entrant that Seawall is judged against.
	peer string
}

// against only shows Seawall's ratio to a peer.
func against(peer string) target { return target{text: "none", peer: peer} }

// timesFaster wants Seawall to have factor times the peer's throughput.
func timesFaster(factor float64, peer string) target {
	return target{fmt.Sprintf("%gx", factor), func(r results) bool { return r.ratio(seawallName, peer) >= factor }, peer}
}

// and also wants other, if its peer ran.
func (t target) and(other target) target {
	return target{fmt.Sprintf("%s; %s %s", t.text, other.text, other.peer), func(r results) bool {
		_, ran := r[other.peer]
		return t.met(r) && (!ran || other.met(r))
	}, t.peer}
}

// between wants Seawall's own figure to be from low to high.
func between(text string, low, high float64) target {
	return target{text: text, met: func(r results) bool {
		return low <= r.figure(seawallName) && r.figure(seawallName) <= high
	}}
}

func (t target) verdict(r results) string {
	if _, ran := r[t.peer]; t.met == nil || t.peer != "" && !ran {
		return ""
	}
	return verdict(t.met(r))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
