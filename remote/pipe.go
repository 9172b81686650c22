package remote

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

const (
	pipeWorkers = 4
	// A pipeline takes no more parcels once it has this many commands or bytes.
	pipeCommands, pipeBytes = 512, 1 << 20
	// queueBytes is the size of the queued values from which more are not shared.
	queueBytes = 64 << 20
)

// A pipe puts the commands of concurrent callers in shared pipelines to one node. So a flood of misses neither drains the
// client's pool nor spends its budget waiting for a connection.
//
// Redis runs one command at a time, so large pipelines that are sent together only use up each other's budgets. One bulk
// parcel is under way at a time, and the others pass those that wait.
type pipe struct {
	breaker breaker
	used    bool // under the lock of nodes

	mu          sync.Mutex
	queue, bulk []*parcel
	hauling     bool         // a bulk parcel is under way
	hauled      atomic.Int64 // the bulk parcels that Redis has answered
	bytes       int          // of both queues
	posted      sync.Cond    // there is a parcel to take, or the pipe is sealed
	sealed      bool
	working     sync.WaitGroup
}

// newPipe sets a pipe's workers going. They stay, since go-redis needs a stack that a new goroutine is slow to grow.
func newPipe(t *Tier, sealed bool) *pipe {
	p := &pipe{sealed: sealed}
	p.posted.L = &p.mu
	for i := 0; i < pipeWorkers && !sealed; i++ {
		p.working.Add(1)
		go p.drain(t, false)
	}
	return p
}

// post queues a parcel, unless the pipe is sealed or has no room for its bytes.
func (p *pipe) post(sent *parcel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sealed || sent.bytes > 0 && p.bytes >= queueBytes {
		close(sent.done)
		return
	}
	p.bytes += sent.bytes
	if sent.bulk {
		p.bulk = append(p.bulk, sent)
	} else {
		p.queue = append(p.queue, sent)
	}
	p.posted.Signal()
}

// drain is a worker, whose last pipeline may have been bulk.
func (p *pipe) drain(t *Tier, wasBulk bool) {
	for {
		parcels, commands := p.take(wasBulk)
		if parcels == nil {
			p.working.Done()
			return
		}
		wasBulk = parcels[0].bulk
		if replaced := p.carry(t, parcels, commands); replaced {
			return
		}
	}
}

// carry sends a worker's pipeline under the budget and the breaker, and finishes its parcels.
//
// go-redis, by default, does not let a context interrupt a read. So when a pipeline outlasts the budget, the goroutine that
// notices takes the worker's place, and the old one must end whenever the client returns.
func (p *pipe) carry(t *Tier, parcels []*parcel, commands []command) (replaced bool) {
	if !p.breaker.allow() {
		p.deliver(parcels, nil)
		return false
	}
	end := func(replies []*redis.Cmd, err error) {
		t.noteResult(err)
		p.breaker.report(!unanswered(err))
		p.deliver(parcels, replies)
	}
	ctx, cancel := context.WithTimeout(context.Background(), t.options.Budget)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() {
		end(nil, errBudget)
		p.drain(t, parcels[0].bulk)
	})
	replies, err := t.run(ctx, commands)
	if !inTime() {
		return true
	}
	end(replies, err)
	return false
}

// deliver shares out a pipeline's replies, if there are any. Each has its own error.
func (p *pipe) deliver(parcels []*parcel, replies []*redis.Cmd) {
	if replies != nil && parcels[0].bulk {
		p.hauled.Add(1)
	}
	for _, sent := range parcels {
		if replies != nil {
			sent.replies, replies = replies[:len(sent.commands)], replies[len(sent.commands):]
		}
		close(sent.done)
	}
}

// take waits for a worker's next pipeline. It returns none once the pipe is sealed and has nothing left for that worker.
func (p *pipe) take(wasBulk bool) (parcels []*parcel, commands []command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wasBulk {
		p.hauling = false
	}
	for ; ; p.posted.Wait() {
		if !p.hauling {
			parcels, commands = p.fill(&p.bulk, 1)
			p.hauling = parcels != nil
		}
		if parcels == nil {
			parcels, commands = p.fill(&p.queue, pipeCommands)
		}
		if parcels != nil || p.sealed {
			return parcels, commands
		}
	}
}

// fill takes the parcels that are still wanted from a queue, until they have enough commands.
func (p *pipe) fill(queue *[]*parcel, enough int) (parcels []*parcel, commands []command) {
	for bytes := 0; len(*queue) > 0 && len(commands) < enough && bytes < pipeBytes; {
		next := (*queue)[0]
		p.bytes -= next.bytes
		if (*queue)[0], *queue = nil, (*queue)[1:]; next.unwanted.Load() {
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
	p.posted.Broadcast()
}

// run sends commands in one pipeline, and again with their text if the node does not know a script. Its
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
