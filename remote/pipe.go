package remote

import (
	"context"
	"sync"

	"github.com/redis/go-redis/v9"
)

const (
	pipeWorkers = 4
	// A pipeline takes no more parcels once it has this many commands or bytes.
	pipeCommands, pipeBytes = 512, 1 << 20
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

// A pipe puts the commands of concurrent callers in shared pipelines. So a flood of misses neither drains the client's
// pool nor spends its budget waiting for a connection.
type pipe struct {
	mu      sync.Mutex
	queue   []*parcel
	bytes   int // of the queue
	workers int
	sealed  bool
	working sync.WaitGroup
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
	if p.queue = append(p.queue, sent); p.workers < pipeWorkers {
		p.workers++
		p.working.Go(t.drainPipe)
	}
	return sent
}

// ask returns a reply for each command, or nil if they have not come within the budget.
func (t *Tier) ask(ctx context.Context, commands []command) []*redis.Cmd {
	replies, _ := t.await(ctx, commands)
	return replies
}

// await is ask that also returns the parcel, if its replies may still come.
func (t *Tier) await(ctx context.Context, commands []command) (replies []*redis.Cmd, late *parcel) {
	ctx, cancel := context.WithTimeout(ctx, t.options.Budget)
	defer cancel()
	sent := t.post(ctx, commands, 0)
	select {
	case <-sent.done:
		return sent.replies, nil
	case <-ctx.Done():
		return nil, sent
	}
}

func (t *Tier) drainPipe() {
	for {
		parcels, commands := t.pipe.take()
		if parcels == nil {
			return
		}
		// Each reply has its own error.
		replies, _ := within(t.life, t, func(ctx context.Context) ([]*redis.Cmd, error) { return t.run(ctx, commands) })
		for _, p := range parcels {
			if replies != nil {
				p.replies, replies = replies[:len(p.commands)], replies[len(p.commands):]
			}
			close(p.done)
		}
	}
}

// take returns the next pipeline. A worker that gets none must end.
func (p *pipe) take() (parcels []*parcel, commands []command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for bytes := 0; len(p.queue) > 0 && len(commands) < pipeCommands && bytes < pipeBytes; {
		next := p.queue[0]
		p.bytes -= next.bytes
		if p.queue[0], p.queue = nil, p.queue[1:]; next.wanted.Err() != nil {
			close(next.done)
			continue
		}
		parcels, commands, bytes = append(parcels, next), append(commands, next.commands...), bytes+next.bytes
	}
	if parcels == nil {
		p.queue = nil
		p.workers--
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
