package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	pipeWorkers = 4
	// A pipeline takes no more parcels once it has this many commands or bytes.
	pipeCommands, pipeBytes = 512, 1 << 20
	// bulkFrom is the number of commands that makes a parcel bulk.
	bulkFrom = 64
	// queueBytes is the size of the queued values from which more are not shared.
	queueBytes = 64 << 20
)

// A command is one run of a script on one key. Every script replies with an array.
type command struct {
	script *redis.Script
	key    string
	args   []any // as go-redis takes them
}

// A parcel is commands that go in one pipeline.
type parcel struct {
	commands []command
	bytes    int
	wanted   context.Context // it is not sent once this has ended
	replies  []*redis.Cmd    // nil if Redis did not answer
	done     chan struct{}
}

func (p *parcel) isBulk() bool { return len(p.commands) >= bulkFrom }

// A pipe puts the commands of concurrent callers in shared pipelines. So a flood of misses neither drains the client's
// pool nor spends its budget waiting for a connection.
//
// Redis runs one command at a time, so large pipelines that are sent together only use up each other's budgets. One bulk
// parcel is under way at a time, and the others pass those that wait.
type pipe struct {
	mu          sync.Mutex
	queue, bulk []*parcel
	hauling     bool         // a bulk parcel is under way
	hauled      atomic.Int64 // the bulk parcels that Redis has answered
	bytes       int          // of both queues
	workers     int
	sealed      bool
	working     sync.WaitGroup
}

// post queues commands, whose large arguments have so many bytes.
func (t *Tier) post(ctx context.Context, commands []command, bytes int) *parcel {
	p, sent := &t.pipe, &parcel{commands: commands, bytes: bytes, wanted: ctx, done: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sealed || bytes > 0 && p.bytes >= queueBytes {
		close(sent.done)
		return sent
	}
	p.bytes += bytes
	if sent.isBulk() {
		p.bulk = append(p.bulk, sent)
	} else {
		p.queue = append(p.queue, sent)
	}
	if p.workers < pipeWorkers {
		p.workers++
		p.working.Go(t.drainPipe)
	}
	return sent
}

// ask returns a reply for each command, or nil if they have not come within the budget. Bulk waits on for as long as Redis
// answers the bulk ahead of it, but nothing waits past limit. late is the parcel, if its replies may still come.
func (t *Tier) ask(ctx context.Context, commands []command, limit time.Duration) (replies []*redis.Cmd, late *parcel) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hauled, sent := t.pipe.hauled.Load(), t.post(ctx, commands, 0)
	for ; limit > 0; limit -= t.options.Budget {
		select {
		case <-sent.done:
			return sent.replies, nil
		case <-ctx.Done():
			return nil, sent
		case <-time.After(min(limit, t.options.Budget)):
		}
		before := hauled
		if hauled = t.pipe.hauled.Load(); hauled == before || !sent.isBulk() {
			break
		}
	}
	return nil, sent
}

func (t *Tier) drainPipe() {
	for bulk := false; ; {
		parcels, commands := t.pipe.take(bulk)
		if parcels == nil {
			return
		}
		// Each reply has its own error.
		replies, _ := within(t.life, t, func(ctx context.Context) ([]*redis.Cmd, error) { return t.run(ctx, commands) })
		if bulk = parcels[0].isBulk(); bulk && replies != nil {
			t.pipe.hauled.Add(1)
		}
		for _, p := range parcels {
			if replies != nil {
				p.replies, replies = replies[:len(p.commands)], replies[len(p.commands):]
			}
			close(p.done)
		}
	}
}

// take returns the next pipeline for a worker, whose last may have been bulk. A worker that gets none must end.
func (p *pipe) take(wasBulk bool) (parcels []*parcel, commands []command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wasBulk || !p.hauling {
		parcels, commands = p.fill(&p.bulk, 1)
		p.hauling = parcels != nil
	}
	if parcels == nil {
		parcels, commands = p.fill(&p.queue, pipeCommands)
	}
	if parcels == nil {
		p.workers--
	}
	return parcels, commands
}

// fill takes the parcels that are still wanted from a queue, until they have enough commands.
func (p *pipe) fill(queue *[]*parcel, enough int) (parcels []*parcel, commands []command) {
	for bytes := 0; len(*queue) > 0 && len(commands) < enough && bytes < pipeBytes; {
		next := (*queue)[0]
		p.bytes -= next.bytes
		if (*queue)[0], *queue = nil, (*queue)[1:]; next.wanted.Err() != nil {
			close(next.done)
			continue
		}
		parcels, commands, bytes = append(parcels, next), append(commands, next.commands...), bytes+next.bytes
	}
	if len(*queue) == 0 {
		*queue = nil
	}
	return parcels, commands
}

// seal waits for what is queued, and refuses more.
func (p *pipe) seal() {
	defer p.working.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sealed = true
}

// run sends commands in one pipeline for each node, and again with their text to a node that does not know a script. Its
// error is that of the first command that failed.
func (t *Tier) run(ctx context.Context, commands []command) ([]*redis.Cmd, error) {
	replies := make([]*redis.Cmd, len(commands))
	pipeline := t.client.Pipeline()
	for i, c := range commands {
		replies[i] = c.script.EvalSha(ctx, pipeline, []string{c.key}, c.args...)
	}
	t.counts.roundTrips.Add(1)
	_, err := pipeline.Exec(ctx)
	if err == nil {
		return replies, nil
	}
	for i, c := range commands {
		if redis.HasErrorPrefix(replies[i].Err(), "NOSCRIPT") {
			replies[i] = c.script.Eval(ctx, pipeline, []string{c.key}, c.args...)
		}
	}
	_, _ = pipeline.Exec(ctx) // each reply has its error
	for _, reply := range replies {
		if _, err := reply.Slice(); err != nil {
			return replies, err
		}
	}
	return replies, nil
}
