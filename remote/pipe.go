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
	bytes    int           // of its large arguments
	unwanted atomic.Bool   // it need not be sent any more
	replies  []*redis.Cmd  // nil if Redis did not answer
	done     chan struct{} // nil if nobody waits
}

func (p *parcel) finish() {
	if p.done != nil {
		close(p.done)
	}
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
	posted      sync.Cond    // there is a parcel to take, or the pipe is sealed
	sealed      bool
	working     sync.WaitGroup
}

// start sets the pipe's workers going. They stay, since go-redis needs a stack that a new goroutine is slow to grow.
func (p *pipe) start(t *Tier) {
	p.posted.L = &p.mu
	for range pipeWorkers {
		p.working.Add(1)
		go t.drainPipe(false)
	}
}

// post queues a parcel, unless the pipe is sealed or has no room for its bytes.
func (p *pipe) post(sent *parcel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sealed || sent.bytes > 0 && p.bytes >= queueBytes {
		sent.finish()
		return
	}
	p.bytes += sent.bytes
	if sent.isBulk() {
		p.bulk = append(p.bulk, sent)
	} else {
		p.queue = append(p.queue, sent)
	}
	p.posted.Signal()
}

// ask returns a reply for each command, or nil if they have not come within the budget. Bulk waits on for as long as Redis
// answers the bulk ahead of it, but nothing waits past limit. late is the parcel, if its replies may still come.
func (t *Tier) ask(ctx context.Context, commands []command, limit time.Duration) (replies []*redis.Cmd, late *parcel) {
	hauled, sent := t.pipe.hauled.Load(), &parcel{commands: commands, done: make(chan struct{})}
	defer sent.unwanted.Store(true)
	t.pipe.post(sent)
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

// drainPipe is a worker, whose last pipeline may have been bulk.
func (t *Tier) drainPipe(wasBulk bool) {
	for {
		parcels, commands := t.pipe.take(wasBulk)
		if parcels == nil {
			t.pipe.working.Done()
			return
		}
		wasBulk = parcels[0].isBulk()
		if replaced := t.carry(parcels, commands); replaced {
			return
		}
	}
}

// carry sends a worker's pipeline under the tier's budget and breaker, and finishes its parcels.
//
// go-redis, by default, does not let a context interrupt a read. So when a pipeline outlasts the budget, the goroutine that
// notices takes the worker's place, and the old one must end whenever the client returns.
func (t *Tier) carry(parcels []*parcel, commands []command) (replaced bool) {
	if !t.breaker.allow() {
		t.pipe.deliver(parcels, nil)
		return false
	}
	end := func(replies []*redis.Cmd, err error) {
		t.noteResult(err)
		t.breaker.report(!unanswered(err))
		t.pipe.deliver(parcels, replies)
	}
	ctx, cancel := context.WithTimeout(context.Background(), t.options.Budget)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() {
		end(nil, errBudget)
		t.drainPipe(parcels[0].isBulk())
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
	if replies != nil && parcels[0].isBulk() {
		p.hauled.Add(1)
	}
	for _, sent := range parcels {
		if replies != nil {
			sent.replies, replies = replies[:len(sent.commands)], replies[len(sent.commands):]
		}
		sent.finish()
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
			next.finish()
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
