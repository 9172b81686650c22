package remote_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/racetest"
	"github.com/seawall/seawall/remote"
)

var (
	fleets     = flag.Int("fleets", max(1, 15/racetest.Thinning), "the number of random fleets")
	firstFleet = flag.Int("first-fleet", 0, "the seed of the first")
)

// A replica is an instance with a loader of rows, and one whose values are made from those.
type replica struct {
	name            string
	cache           *seawall.Cache
	tier            *remote.Tier
	rows, nested    *guard.Loader[int, int]
	written         [historyIDs]atomic.Int64 // the latest version that it has told its loaders of
	cutOff, closing atomic.Bool
}

// A trial is a fleet that makes random calls.
type trial struct {
	*history
	s        *sandbox
	config   rowConfig
	options  remote.Options
	replicas [3]atomic.Pointer[replica]
	started  atomic.Int64
	writers  [historyIDs]chan struct{}
	settled  [historyIDs]int // the versions at the last quiet time
	trouble  atomic.Int64    // one in so many calls of Redis fails
	diary    []string        // under the history's lock
}

func newTrial(s *sandbox, seed int) *trial {
	d := &dice{random: rand.New(rand.NewPCG(uint64(seed), 0))}
	slowest := time.Duration([]int{20, 200, 400}[seed%3]) * time.Millisecond // the last outlasts Budget
	r := &trial{s: s, history: &history{dice: d, slowest: slowest}}
	r.options = remote.Options{Lease: 100 * time.Millisecond, Retries: []int{2, 0}[d.roll(2)], Logger: slog.New(slog.DiscardHandler)}
	r.config = rowConfig{TTL: time.Hour, NullTTL: time.Hour, Tags: tagsOfVersion, Load: r.load}
	for _, vary := range []func(*rowConfig){
		func(c *rowConfig) { c.LoadMany = r.loadMany },
		func(c *rowConfig) { c.LoadMany, c.BatchWait = r.loadMany, time.Millisecond },
		func(c *rowConfig) { c.Backup, c.BackupAfter = time.Hour, guard.Off },
		func(c *rowConfig) { c.Refresh = 3e-4 },
		func(c *rowConfig) { c.NullTTL = guard.Off },
		func(c *rowConfig) { c.Bloom.Keys = r.ids },
		func(c *rowConfig) { c.Tags = nil },
		func(c *rowConfig) { c.MaxEntries = 2 },
		func(c *rowConfig) {
			c.Reload = func(ctx context.Context, id, _ int) (int, error) { return r.load(ctx, id) }
		},
		func(c *rowConfig) { c.Lag, r.lag = 4*slowest, 4*slowest },
	} {
		if d.oneIn(3) {
			vary(&r.config)
		}
	}
	for id := range r.writers {
		r.writers[id] = make(chan struct{}, 1)
	}
	return r
}

func (r *trial) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.diary = append(r.diary, time.Now().Format("04:05.000000 ")+fmt.Sprintf(format, args...))
}

// unreliable delays a call of Redis and its reply, and may lose either.
func (r *trial) unreliable(commands []redis.Cmder, send func() error) error {
	trouble := int(r.trouble.Load())
	if trouble == 0 || commands[0].Name() != "evalsha" { // go-redis greets under a lock, which would stop fake time
		return send()
	}
	r.dawdle(r.slowest)
	defer r.dawdle(r.slowest)
	if !r.oneIn(trouble) {
		return send()
	}
	if r.oneIn(2) {
		_ = send()
	}
	return lose(commands)
}

func (r *trial) start() *replica {
	client := r.s.client()
	in := &replica{name: fmt.Sprint("#", r.started.Add(1))}
	client.AddHook(pipelineTap(func(commands []redis.Cmder, send func() error) error {
		if in.cutOff.Load() {
			return lose(commands)
		}
		return r.unreliable(commands, send)
	}))
	in.tier = cachetest.Must(remote.New(client, r.options))
	in.cache = cachetest.Must(seawall.Open(seawall.Options{Logger: r.options.Logger}))
	config := r.config
	config.Name, config.Shared = "row", in.tier
	in.rows = cachetest.Must(guard.New(in.cache, config))
	config.Name, config.Load, config.Reload, config.Lag = "nested", in.rows.Get, nil, 2*config.Lag
	if config.LoadMany != nil {
		config.LoadMany = in.rows.GetMany
	}
	in.nested = cachetest.Must(guard.New(in.cache, config))
	r.note("%s has started", in.name)
	return in
}

func (in *replica) close() error { return errors.Join(in.cache.Close(), in.tier.Close()) }

func (r *trial) anyReplica() *replica { return r.replicas[r.roll(len(r.replicas))].Load() }

// clear makes up for what a closing instance has not sent.
func (r *trial) clear() {
	for {
		if in := r.anyReplica(); in.rows.Clear(r.s.ctx) == nil && in.nested.Clear(r.s.ctx) == nil {
			return
		}
		time.Sleep(r.slowest)
	}
}

// read asserts that an answer is of a version from oldest on.
func (r *trial) read(in *replica, id, oldest int) {
	loader, name := in.rows, "row"
	if r.oneIn(2) {
		loader, name = in.nested, "nested"
	}
	var (
		got guard.Result[int]
		err error
	)
	switch r.roll(3) {
	case 0:
		got, err = loader.Lookup(r.s.ctx, id)
	case 1:
		got.Value, err = loader.Get(r.s.ctx, id)
	default:
		var rows map[int]int
		rows, err = loader.GetMany(r.s.ctx, []int{r.roll(historyIDs), id})
		got.Value = rows[id]
	}
	r.note("%s read %s %d: %v, %v", in.name, name, id, got, err)
	if got.Value == 0 { // the latest deletion
		got.Value = r.version(id, 0) / 5 * 5
	}
	if err != nil && !errors.Is(err, guard.ErrNotFound) {
		if !errors.Is(err, guard.ErrClosed) {
			r.s.Error(err)
		}
	} else if got.Value < oldest && !in.closing.Load() {
		r.note("WRONG: %s has %s %d at %d, not %d", in.name, name, id, got.Value, oldest)
		r.s.Fail()
	}
}

// tell gives a loader a change by one of the calls that suit every change.
func (r *trial) tell(in *replica, loader *guard.Loader[int, int], id int) error {
	way := r.roll(5)
	r.note("%s tells of %d by %s", in.name, id, []string{"Clear", "MarkStale", "Write", "Invalidate", "Invalidate"}[way])
	switch way {
	case 0:
		return loader.Clear(r.s.ctx)
	case 1:
		return loader.MarkStale(r.s.ctx, id)
	case 2:
		return loader.Write(r.s.ctx, id, func(context.Context) error { return nil })
	}
	return loader.Invalidate(r.s.ctx, id, r.roll(historyIDs))
}

func (r *trial) write(in *replica, id int) {
	r.writers[id] <- struct{}{}
	next := sync.OnceFunc(func() { <-r.writers[id] })
	version := r.commit(id)
	r.note("%s commits %d at %d", in.name, id, version)
	var err error
	switch way := r.roll(3); {
	case way == 0 && !deleted(version):
		time.AfterFunc(1, next) // the next writer comes once the Set has begun
		r.note("%s sets %d", in.name, id)
		err = in.rows.Set(r.s.ctx, id, version)
		next()
		err = errors.Join(err, r.tell(in, in.nested, id))
	case way == 1 && r.config.Tags != nil && r.config.Bloom.Keys == nil:
		next()
		var tags []string
		for old := r.settled[id]; old < version; old++ {
			tags = append(tags, tagsOfVersion(id, old)...)
		}
		r.note("%s invalidates the tags %v", in.name, tags)
		err = guard.InvalidateTags(r.s.ctx, in.cache, tags...)
	default:
		next()
		err = errors.Join(r.tell(in, in.rows, id), r.tell(in, in.nested, id))
	}
	r.note("%s has told of %d at %d: %v", in.name, id, version, err)
	if errors.Is(err, guard.ErrClosed) || in.closing.Load() {
		r.clear()
	} else if r.lag == 0 {
		in.written[id].Store(int64(version))
		r.read(in, id, version)
	}
}

func (r *trial) step() {
	in, id := r.anyReplica(), r.roll(historyIDs)*r.roll(2) // mostly the same
	switch n := r.roll(40); {
	case n < 12:
		r.write(in, id)
	case n < 14:
		_ = in.nested.Warm(r.s.ctx, listed([]int{0, 1, 2}), guard.WarmOptions{}) // it may be closed
	case n == 14:
		_ = in.nested.Pin(r.s.ctx, id)
	case n == 15:
		_ = r.tell(in, in.rows, id) // of a change that the nested values do not show
	case n == 16:
		old := r.replicas[r.roll(len(r.replicas))].Swap(r.start())
		old.closing.Store(true)
		if old.close() != nil {
			r.clear()
		}
	case n == 18:
		r.note("%s is cut off", in.name)
		in.cutOff.Store(true)
		time.Sleep(r.slowest << r.roll(6))
		in.cutOff.Store(false)
	case n == 17:
		r.note("the log is lost")
		r.s.admin.Del(r.s.ctx, "seawall:log")
	default:
		r.read(in, id, max(r.settled[id], int(in.written[id].Load())))
	}
}

// run makes bursts of calls, and after each asserts that every instance, and a new one, has the latest versions.
func (r *trial) run(bursts int) {
	for i := range r.replicas {
		r.replicas[i].Store(r.start())
		defer func() { _ = r.replicas[i].Load().close() }()
	}
	for ; bursts > 0 && !r.s.Failed(); bursts-- {
		r.diary = nil
		r.trouble.Store([]int64{0, 1 << 30, 1 << 30, 10, 2}[r.roll(5)])
		var calling sync.WaitGroup
		for range 1 + r.roll(6) {
			calling.Go(func() {
				for range 1 + r.roll(3) {
					r.dawdle(r.slowest)
					r.step()
				}
			})
		}
		calling.Wait()
		r.trouble.Store(0)
		time.Sleep(3*time.Second + 4*r.lag)
		r.note("quiet")
		late := r.start()
		for id := range historyIDs {
			r.settled[id] = r.version(id, 0)
			for _, in := range []*replica{r.anyReplica(), late, r.replicas[0].Load(), r.replicas[1].Load(), r.replicas[2].Load()} {
				r.read(in, id, r.settled[id])
			}
		}
		_ = late.close()
	}
	if r.s.Failed() {
		r.s.Logf("%+v, %+v\n%s", r.options, r.config, strings.Join(r.diary, "\n"))
	}
}

func TestRandomCallsLeaveNoOldVersion(t *testing.T) {
	for seed := *firstFleet; seed < *firstFleet+*fleets; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { inSandbox(t, func(s *sandbox) { newTrial(s, seed).run(15) }) })
	}
}
