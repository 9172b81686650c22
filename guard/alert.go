package guard

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/internal/store"
)

// AlertKind says what an [Alert] is about.
type AlertKind string

// The kinds of alert.
const (
	HitRatioCollapsed AlertKind = "hit ratio collapsed" // Ratio is the hits among the reads of keys not known to be absent
	AbsentKeysSurged  AlertKind = "absent keys surged"  // Ratio is the reads of absent or invalid keys among all reads
)

// Alert tells [Config.OnAlert] that a ratio has become worse than usual by 0.3 or more.
type Alert struct {
	Loader string
	Kind   AlertKind
	Ratio  float64 // over the last second, or longer if that had few reads
	Usual  float64 // before that
	Reads  int64   // on which Ratio rests
}

const (
	lookEvery    = time.Second
	windowReads  = 100 // a ratio of fewer reads is too much a matter of chance
	learnWindows = 5
	calmWindows  = 10
	alertMargin  = 0.3
)

// A gauge follows the share of bad reads. An episode begins when that is alertMargin above the usual, and ends when it
// has been within half of that for calmWindows.
type gauge struct {
	bad, all int64 // of the window being filled
	windows  int
	usual    float64
	calmDue  int // the calm windows that the episode still needs; 0 outside one
}

// add counts reads, and returns the share of bad ones if that begins an episode.
func (g *gauge) add(bad, all int64) (alert Alert, begins bool) {
	if g.bad, g.all = g.bad+bad, g.all+all; g.all < windowReads {
		return Alert{}, false
	}
	alert = Alert{Ratio: min(1, max(0, float64(g.bad)/float64(g.all))), Usual: g.usual, Reads: g.all}
	g.bad, g.all = 0, 0
	g.windows++
	excess := alert.Ratio - g.usual
	switch {
	case g.windows <= learnWindows:
		g.usual += excess / float64(min(g.windows, 2))
		return Alert{}, false
	case excess < 0: // a cache that is filling soon earns a better standard
		g.usual += excess / 4
	default:
		g.usual += excess / 60
	}
	begins = g.calmDue == 0 && excess >= alertMargin
	if begins || g.calmDue > 0 && excess > alertMargin/2 {
		g.calmDue = calmWindows
	} else {
		g.calmDue = max(0, g.calmDue-1)
	}
	return alert, begins
}

// A tally is a loader's counts so far. Of the misses, notFound turned out to be of absent keys.
type tally struct{ hits, misses, stopped, notFound int64 }

func (l *Loader[K, V]) tally() tally {
	c := l.counts
	return tally{l.values.Hits(), l.values.Misses().Load(), l.markers.Hits() + c.invalid.Load() + c.filtered.Load(), l.lookout.notFound.Load()}
}

// A lookout raises a loader's alerts. Sampled reads wake it, and it sleeps again after a second without any read. A nil
// *lookout does nothing.
type lookout struct {
	store    *store.Store
	count    func() tally
	notify   func(Alert)
	awake    atomic.Bool
	notFound atomic.Int64

	mu              sync.Mutex
	timer           expire.Timer
	closed          bool
	last            tally
	misses, absents gauge
	calls           sync.WaitGroup
}

func (l *Loader[K, V]) newLookout() *lookout {
	if l.config.OnAlert == nil {
		return nil
	}
	return &lookout{store: l.store, count: l.tally, notify: func(alert Alert) {
		alert.Loader = l.config.Name
		_ = l.shield("OnAlert", func() { l.config.OnAlert(alert) }) // there is no one else to tell
	}}
}

func (o *lookout) noteAbsent() {
	if o != nil {
		o.notFound.Add(1)
	}
}

func (o *lookout) wake() {
	if o != nil && !o.awake.Load() && !o.awake.Swap(true) {
		o.lookLater()
	}
}

func (o *lookout) lookLater() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.timer = o.store.Clock().AfterFunc(lookEvery, o.look)
	}
}

func (o *lookout) look() {
	if o.judge() {
		o.lookLater()
	} else {
		o.awake.Store(false)
	}
}

// judge reports whether there were reads since the last look.
func (o *lookout) judge() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	now, last := o.count(), o.last
	if o.last = now; o.closed || now == last {
		return false
	}
	hits, misses, stopped := now.hits-last.hits, now.misses-last.misses, now.stopped-last.stopped
	notFound := min(misses, now.notFound-last.notFound) // loads without a reader find keys absent too
	if alert, begins := o.misses.add(misses-notFound, hits+misses-notFound); begins {
		alert.Ratio, alert.Usual = 1-alert.Ratio, 1-alert.Usual
		o.raise(HitRatioCollapsed, alert)
	}
	if alert, begins := o.absents.add(stopped+notFound, hits+misses+stopped); begins {
		o.raise(AbsentKeysSurged, alert)
	}
	return true
}

func (o *lookout) raise(kind AlertKind, alert Alert) {
	alert.Kind = kind
	o.store.Work().Go(&o.calls, func() { o.notify(alert) })
}

func (o *lookout) close() {
	if o == nil {
		return
	}
	defer o.calls.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed = true; o.timer != nil {
		o.timer.Stop()
	}
}
