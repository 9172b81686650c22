package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/resp"
)

const sweepLongestBatch = 1024

// A sweepRig is the caches and servers that all the rows use in turn.
type sweepRig struct {
	plain, logged, limited *seawall.Cache
	served, redis          *redisConn // served reaches plain; redis is nil if Redis is not a peer
	closers                []func() error
	// holds is the data that they all have, or nil if a row may have changed it.
	holds *sweepData
}

func (r *sweepRig) open(s settings) (err error) {
	for cache, options := range map[**seawall.Cache]seawall.Options{
		&r.plain: {}, &r.logged: {Dir: filepath.Join(s.Scratch, "sweep")}, &r.limited: {MaxMemory: 1 << 30},
	} {
		if *cache, err = seawall.Open(options); err != nil {
			return err
		}
		r.closers = append(r.closers, (*cache).Close)
	}
	server, err := resp.New(r.plain, resp.Options{})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, server.Close)
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return err
	}
	go pprof.Do(context.Background(), pprof.Labels("way", protocolWay), func(context.Context) {
		_ = server.Serve(listener) // a failure reaches the client
	})
	if r.served, err = r.dial(redisServer(listener.Addr().String())); err == nil && slices.Contains(s.Peers, redisName) {
		r.redis, err = r.dial(s.Redis)
	}
	return err
}

func (r *sweepRig) dial(server redisServer) (*redisConn, error) {
	conn, err := server.dial()
	if err == nil {
		r.closers = append(r.closers, conn.Close)
	}
	return conn, err
}

func (r *sweepRig) close() (err error) {
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// load leaves every cache, and Redis, with the case's data and nothing else.
func (r *sweepRig) load(c sweepCase) error {
	if r.holds == c.data {
		return nil
	}
	commands, table := append([][]string{flushAll}, c.data.commands(c.size)...), command.NewTable()
	for _, cache := range []*seawall.Cache{r.plain, r.logged, r.limited} {
		call := command.Call{DB: cache.Commands}
		for _, args := range commands {
			call.Reply.Buf = call.Reply.Buf[:0]
			if err := table.Do(&call, args); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
		}
	}
	if r.redis != nil {
		if err := r.redis.exchange(encode(commands), len(commands)); err != nil {
			return err
		}
	}
	if c.size.n > sweepMiddling {
		runtime.GC() // what loading left behind is not the timed work's garbage
	}
	r.holds = c.data
	return nil
}

func (r *sweepRig) measure(c sweepCase, s settings) (results, error) {
	work, err := r.prepare(c)
	if err != nil {
		return nil, err
	}
	var names []string
	runners := map[string]*sweepRunner{}
	for _, w := range sweepWays {
		runner, err := w.start(r, work)
		if runner != nil && err == nil {
			names, runners[w.name] = append(names, w.name), runner
			err = errors.Join(runner.check(), runner.calibrate(s.Slice/8))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
	}
	scored, err := alternate(names, s.Rounds, func(name string) (got reading, err error) {
		pprof.Do(context.Background(), pprof.Labels("row", c.name, "way", name), func(context.Context) {
			var spent time.Duration
			spent, got.Tally.Ops, err = runners[name].repeat(s.Slice)
			got.Figure = 1000 * float64(got.Tally.Ops) / float64(max(spent, 1))
		})
		return got, err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := runners[name].check(); err != nil {
			return nil, fmt.Errorf("%s, after timing: %w", name, err)
		}
	}
	return scored, nil
}

// sweepWork is a case that is ready to run.
type sweepWork struct {
	sweepCase
	args  [][]string
	keys  []string
	flags command.Flags // of all its commands
	want  []sweepReply  // from Seawall's server
	redis *redisConn    // nil if Redis is not a peer or is too old for a command
}

func (r *sweepRig) prepare(c sweepCase) (w sweepWork, err error) {
	if err := r.load(c); err != nil {
		return w, fmt.Errorf("loading: %w", err)
	}
	if strings.Contains(c.commands, "$dump") {
		if c.size.dump, err = r.plain.Dump("k"); err != nil {
			return w, err
		}
	}
	w = sweepWork{sweepCase: c, args: c.size.parse(c.commands), redis: r.redis}
	for _, args := range w.args {
		found, err := command.NewTable().Find(args)
		if err != nil {
			return w, err
		}
		w.keys, w.flags = append(w.keys, found.KeysOf(args)...), w.flags|found.Flags
	}
	slices.Sort(w.keys)
	w.keys = slices.Compact(w.keys)
	if w.flags&command.Write != 0 {
		r.holds = nil
	}
	if r.redis != nil {
		if _, err := w.ask(r.redis); err != nil && strings.HasPrefix(err.Error(), "ERR unknown command") {
			w.redis = nil
		}
	}
	w.want, err = w.ask(r.served)
	return w, err
}

// A sweepRunner does one case in one way.
type sweepRunner struct {
	check func() error
	// batch returns a function that does the work n times.
	batch func(n int) func() error
	clock func() (time.Duration, error)

	n   int
	run func() error
}

// calibrate makes a batch long enough to hide the cost of the clock and of a round trip.
func (r *sweepRunner) calibrate(long time.Duration) error {
	for r.n = 1; ; r.n *= 4 {
		r.run = r.batch(r.n)
		spent, _, err := r.repeat(0)
		if err != nil || spent >= long && r.n > 1 || spent >= 8*long || r.n >= sweepLongestBatch {
			return err
		}
	}
}

// repeat runs batches for d, and at least one.
func (r *sweepRunner) repeat(d time.Duration) (spent time.Duration, ops int64, err error) {
	before, err := r.clock()
	for start := time.Now(); err == nil && (ops == 0 || time.Since(start) < d); ops += int64(r.n) {
		err = r.run()
	}
	if err != nil {
		return 0, 0, err
	}
	after, err := r.clock()
	return after - before, ops, err
}
