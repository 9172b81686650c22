package resp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/glob"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/scripting"
)

func (s *Server) configCommands() []command.Command {
	return []command.Command{{Name: "config", Arity: -2, Subcommands: []command.Command{
		{Name: "config|get", Arity: -3, Flags: command.NoScript, Run: s.config.get},
		{Name: "config|set", Arity: -4, Flags: command.NoScript, Run: s.config.set},
		{Name: "config|resetstat", Arity: 2, Flags: command.NoScript, Run: s.resetStats},
		{Name: "config|rewrite", Arity: 2, Flags: command.NoScript, Run: func(*command.Call) error {
			return command.Error("ERR The server is running without a config file")
		}},
		{Name: "config|help", Arity: 2, Run: command.Help(
			"GET <pattern> ...: the settings whose names match.",
			"SET <name> <value> ...: change all of these settings, or none.",
			"RESETSTAT: zero the counters of INFO.",
			"REWRITE: an error, because there is no file.")},
	}}}
}

type config struct {
	idleSeconds atomic.Int64
	watchIdle   sync.Once

	mu       sync.Mutex        // nothing under it waits for a key
	settings func() []*setting // built at the first CONFIG, which most servers never get
}

type setting struct {
	names []string // the second is an older one
	value string
	parse valueRule
	read  func() string      // if set, in the place of value
	apply func(string) error // nil if the value has no effect
}

func (s *setting) current() string {
	if s.read != nil {
		return s.read()
	}
	return s.value
}

func (s *setting) change(value string) error {
	if s.apply != nil {
		if err := s.apply(value); err != nil {
			return err
		}
	}
	s.value = value
	return nil
}

func (c *config) find(name string) *setting {
	for _, s := range c.settings() {
		if slices.ContainsFunc(s.names, func(own string) bool { return strings.EqualFold(own, name) }) {
			return s
		}
	}
	return nil
}

func (c *config) get(call *command.Call) error {
	var pairs []string
	seen := map[string]bool{}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, arg := range call.Args[2:] {
		pattern := strings.ToLower(arg)
		for _, s := range c.settings() {
			for _, name := range s.names {
				if seen[name] || !glob.Match(pattern, name) {
					continue
				}
				if seen[name] = true; name == pattern {
					name = arg // Redis answers a whole name as it was spelled
				}
				pairs = append(pairs, name, s.current())
			}
		}
	}
	call.Reply.Map(len(pairs) / 2)
	call.Reply.Bulks(pairs...)
	return nil
}

func (c *config) set(call *command.Call) error {
	if len(call.Args)%2 != 0 {
		return command.ErrSyntax
	}
	type change struct {
		*setting
		name, from, to string
	}
	var changes []change
	c.mu.Lock()
	defer c.mu.Unlock()
	for pair := range slices.Chunk(call.Args[2:], 2) {
		s := c.find(pair[0])
		if s == nil {
			return command.Error("ERR Unknown option or number of arguments for CONFIG SET - '" + pair[0] + "'")
		}
		value, err := s.parse(pair[1], s.current())
		if slices.ContainsFunc(changes, func(other change) bool { return other.setting == s }) {
			err = errors.New("duplicate parameter")
		} else if len(pair[1]) > strangerBulk {
			err = fmt.Errorf("argument must not be longer than %d bytes", strangerBulk)
		}
		if err != nil {
			return errSetting(pair[0], err)
		}
		changes = append(changes, change{s, pair[0], s.current(), strings.Clone(value)})
	}
	for i, ch := range changes {
		if err := ch.change(ch.to); err != nil {
			for _, made := range changes[:i] {
				_ = made.change(made.from) // it has had that value
			}
			return errSetting(ch.name, err)
		}
	}
	call.Reply.OK()
	return nil
}

func errSetting(name string, cause error) error {
	return command.Error("ERR CONFIG SET failed (possibly related to argument '" + name + "') - " + strings.TrimPrefix(cause.Error(), "ERR "))
}

func (s *Server) resetStats(call *command.Call) error {
	dbs, err := keyspace.Handle(call.DB).Stats()
	if err != nil {
		return err
	}
	s.info.atReset.Store(new(total(dbs[:])))
	s.stats.reset()
	call.Reply.OK()
	return nil
}

// realSettings returns those that the server follows.
func (s *Server) realSettings() []*setting {
	number := func(names string, value int64, parse valueRule, apply func(int64)) *setting {
		return &setting{names: strings.Fields(names), value: decimal(value), parse: parse, apply: func(text string) error {
			n, err := parseInteger(text)
			apply(n)
			return err
		}}
	}
	const maxMillis = math.MaxInt64 / int64(time.Millisecond)
	bulk := s.limits.bulk.Load()
	return []*setting{
		{names: []string{"requirepass"}, value: s.options.Password, parse: anyText, apply: s.setPassword},
		{names: []string{"notify-keyspace-events"}, parse: anyText, read: func() string { return s.notifier.get().String() },
			apply: func(letters string) error {
				flags, err := parseEventFlags(letters)
				if err == nil {
					s.notifier.set(flags)
				}
				return err
			}},
		number("maxclients", s.limits.clients.Load(), integer(1, math.MaxUint32), s.limits.clients.Store),
		number("proto-max-bulk-len", bulk, memory(min(1<<20, bulk), bulk), s.limits.bulk.Store),
		number("tracking-table-max-keys", defaultTrackedKeys, integer(0, math.MaxInt64), s.tracker.setMaxKeys),
		number("busy-reply-threshold lua-time-limit", scripting.DefaultTimeout.Milliseconds(), integer(0, math.MaxInt64), func(n int64) {
			if n == 0 { // never
				n = maxMillis
			}
			s.scripts.SetBusyThreshold(time.Duration(min(n, maxMillis)) * time.Millisecond)
		}),
		number("timeout", 0, integer(0, math.MaxInt32), func(seconds int64) {
			if s.config.idleSeconds.Store(seconds); seconds > 0 {
				s.config.watchIdle.Do(func() { s.running.Go(s.closeIdleClients) })
			}
		}),
	}
}

// fixedSettings returns those that a client cannot change.
func (s *Server) fixedSettings() []*setting {
	const protected, immutable = "can't set protected config", "can't set immutable config"
	fixed := func(name, value string, parse valueRule) *setting {
		return &setting{names: []string{name}, value: value, parse: parse}
	}
	policy := func(name, _ string) (string, error) {
		p, err := evict.Parse(name)
		return p.String(), err
	}
	cache := s.keys.Store()
	return []*setting{
		fixed("maxmemory", decimal(cache.Limits().Bytes), unchanged(memory(0, math.MaxInt64), "MaxMemory")),
		fixed("maxmemory-policy", cache.Policy().String(), unchanged(policy, "Evict")),
		fixed("dir", "", refused(protected)),
		fixed("dbfilename", "", refused(protected)),
		fixed("databases", decimal(keyspace.Databases), refused(immutable)),
		fixed("cluster-enabled", "no", refused(immutable)),
		fixed("daemonize", "no", refused(immutable)),
		{names: []string{"port"}, parse: refused(immutable), read: func() string { return decimal(s.port()) }},
	}
}
