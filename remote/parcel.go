package remote

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// bulkFrom is the number of commands that makes a call's parcels bulk.
const bulkFrom = 64

// A command is one run of a script on one key. Every script replies with an array.
type command struct {
	script *redis.Script
	key    string
	args   []any // as go-redis takes them
	bytes  int   // of its large argument
}

// A parcel is those of a call's commands that are for one node. They go in one pipeline.
type parcel struct {
	pipe     *pipe
	commands []command
	places   []int // of the commands, among the call's
	bytes    int
	bulk     bool
	hauled   int64         // the pipe's count, when its caller last looked
	unwanted atomic.Bool   // it need not be sent any more
	replies  []*redis.Cmd  // nil if Redis did not answer
	done     chan struct{} // is closed once replies is set
}

func (t *Tier) pack(commands []command) (parcels []*parcel) {
	for place, c := range commands {
		to := t.pipeFor(c.key)
		i := slices.IndexFunc(parcels, func(p *parcel) bool { return p.pipe == to })
		if i < 0 {
			i = len(parcels)
			parcels = append(parcels, &parcel{pipe: to, bulk: len(commands) >= bulkFrom, hauled: to.hauled.Load(), done: make(chan struct{})})
		}
		p := parcels[i]
		p.commands, p.places, p.bytes = append(p.commands, c), append(p.places, place), p.bytes+c.bytes
	}
	return parcels
}

// post sends commands in the background.
func (t *Tier) post(commands []command) []*parcel {
	parcels := t.pack(commands)
	for _, p := range parcels {
		p.pipe.post(p)
	}
	return parcels
}

// ask returns a reply for each command, which is nil if it has failed or not come within the budget. Bulk waits on for as
// long as its node answers the bulk ahead of it, but nothing waits past limit. The replies to late may still come.
func (t *Tier) ask(ctx context.Context, commands []command, limit time.Duration) (replies []reply, late []*parcel) {
	parcels := t.post(commands)
	for limit > 0 && outlast(ctx, parcels, min(limit, t.options.Budget)) && slices.ContainsFunc(parcels, (*parcel).advanced) {
		limit -= t.options.Budget
	}
	replies = make([]reply, len(commands))
	for _, p := range parcels {
		if !p.finished() {
			p.unwanted.Store(true)
			late = append(late, p)
			continue
		}
		for i, cmd := range p.replies {
			replies[p.places[i]] = replyOf(cmd)
		}
	}
	return replies, late
}

// outlast waits for parcels, and reports whether the time was up before they were finished or ctx ended.
func outlast(ctx context.Context, parcels []*parcel, wait time.Duration) bool {
	timeUp := time.After(wait)
	for _, p := range parcels {
		select {
		case <-p.done:
		case <-ctx.Done():
		case <-timeUp:
			return true
		}
	}
	return false
}

func (p *parcel) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// advanced reports whether the parcel is bulk that still waits, and has moved up since the last look.
func (p *parcel) advanced() bool {
	before := p.hauled
	p.hauled = p.pipe.hauled.Load()
	return p.bulk && p.hauled != before && !p.finished()
}
