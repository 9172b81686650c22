package resp

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/pubsub"
)

// infoState is what INFO remembers.
type infoState struct {
	runID       string
	atReset     atomic.Pointer[keyspace.Stats] // the cache's counters never go back, so RESETSTAT notes them
	otherMemory atomic.Int64                   // of maps, loaders and locks, as last seen: a transaction cannot wait for those
}

// total adds up the databases.
func total(dbs []keyspace.Stats) (t keyspace.Stats) {
	for _, db := range dbs {
		t.Merge(db.Stats)
		t.Awaited += db.Awaited
		t.Eager += db.Eager
	}
	return t
}

// A report is one reply of INFO.
type report struct {
	*Server
	total keyspace.Stats
	dbs   [keyspace.Databases]keyspace.Stats
	text  []byte
}

var sections = []struct {
	title string
	write func(*report)
}{
	{"Server", (*report).serverSection},
	{"Clients", (*report).clientsSection},
	{"Memory", (*report).memorySection},
	{"Persistence", (*report).persistenceSection},
	{"Stats", (*report).statsSection},
	{"Replication", func(r *report) { r.word("role", "master"); r.int("connected_slaves", 0) }},
	{"Commandstats", (*report).commandsSection},
	{"Errorstats", (*report).errorsSection},
	{"Cluster", func(r *report) { r.int("cluster_enabled", 0) }},
	{"Keyspace", (*report).keyspaceSection},
}

func (s *Server) replyInfo(call *command.Call) (err error) {
	r, db := &report{Server: s}, keyspace.Handle(call.DB)
	if r.dbs, err = db.Stats(); err != nil {
		return err
	}
	if r.total = total(r.dbs[:]); !db.InTx() {
		whole, err := s.cache.Stats()
		if err != nil {
			return err
		}
		s.info.otherMemory.Store(max(0, whole.Memory-r.total.Summary().Memory))
	}
	asked := func(name string) bool {
		return slices.ContainsFunc(call.Args[1:], func(arg string) bool { return strings.EqualFold(arg, name) })
	}
	all, usual := asked("all") || asked("everything"), len(call.Args) == 1 || asked("default")
	for _, section := range sections {
		if all || usual && section.title != "Commandstats" || asked(section.title) {
			if len(r.text) > 0 {
				r.text = append(r.text, "\r\n"...)
			}
			r.text = fmt.Appendf(r.text, "# %s\r\n", section.title)
			section.write(r)
		}
	}
	call.Reply.Verbatim(string(r.text))
	return nil
}

func (r *report) word(name, value string)  { r.text = fmt.Appendf(r.text, "%s:%s\r\n", name, value) }
func (r *report) int(name string, n int64) { r.word(name, decimal(n)) }

func (r *report) choice(name string, is bool, yes, no string) {
	if is {
		r.word(name, yes)
	} else {
		r.word(name, no)
	}
}

func (r *report) bytes(name string, n int64) {
	r.int(name, n)
	human := decimal(n) + "B"
	if power := (bits.Len64(uint64(n)) - 1) / 10; power > 0 {
		human = fmt.Sprintf("%.2f%c", float64(n)/float64(int64(1)<<(10*power)), " KMGTPE"[power])
	}
	r.word(name+"_human", human)
}

// port returns the lowest that the server listens on, or 0.
func (s *Server) port() (port int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l := range s.listeners {
		if tcp, ok := (*l).Addr().(*net.TCPAddr); ok {
			port = min(cmp.Or(port, int64(tcp.Port)), int64(tcp.Port))
		}
	}
	return port
}

func (r *report) serverSection() {
	r.word("redis_version", redisVersion)
	r.word("redis_mode", "standalone")
	r.word("server_name", "seawall")
	r.word("os", runtime.GOOS+" "+runtime.GOARCH)
	r.int("arch_bits", bits.UintSize)
	r.int("process_id", int64(os.Getpid()))
	r.word("run_id", r.info.runID)
	r.int("tcp_port", r.port())
	r.int("server_time_usec", r.keys.Store().Clock().Now().UnixMicro())
	r.int("uptime_in_seconds", int64(r.uptime()/time.Second))
	r.int("uptime_in_days", int64(r.uptime()/(24*time.Hour)))
}

func (r *report) clientsSection() {
	r.int("connected_clients", int64(len(r.clients())))
	r.int("maxclients", r.limits.clients.Load())
	r.int("blocked_clients", r.stats.blocked.Load())
	r.tracker.mu.Lock()
	r.int("tracking_clients", int64(len(r.tracker.followers)))
	r.tracker.mu.Unlock()
	r.int("total_blocking_keys", r.total.Awaited)
	r.int("total_blocking_keys_on_nokey", r.total.Eager)
}

func (r *report) memorySection() {
	cache, scripts := r.keys.Store(), r.scripts.Stats()
	r.bytes("used_memory", r.total.Summary().Memory+r.info.otherMemory.Load())
	r.int("used_memory_scripts_eval", int64(scripts.ScriptBytes))
	r.int("number_of_cached_scripts", int64(scripts.Scripts))
	r.int("number_of_functions", int64(scripts.Functions))
	r.int("number_of_libraries", int64(scripts.Libraries))
	r.bytes("maxmemory", cache.Limits().Bytes)
	r.word("maxmemory_policy", cache.Policy().String())
}

func (r *report) persistenceSection() {
	snapshot, rewrite := r.saver.job(snapshotJob), r.saver.job(rewriteJob)
	status, failing := r.saver.status(r.total.Changes), r.saver.dir != nil && r.saver.dir.Health() != nil
	r.int("loading", 0)
	r.choice("persistence_enabled", r.saver.dir != nil, "1", "0")
	r.int("rdb_changes_since_last_save", status.Changes)
	r.choice("rdb_bgsave_in_progress", snapshot.running || status.Saving && !rewrite.running, "1", "0")
	r.int("rdb_last_save_time", status.SavedAt.Unix())
	r.choice("rdb_last_bgsave_status", failing, "err", "ok")
	r.int("rdb_saves", status.Saves)
	r.choice("aof_enabled", status.Logging, "1", "0")
	r.choice("aof_rewrite_in_progress", rewrite.running, "1", "0")
	r.int("aof_rewrite_scheduled", 0)
	r.choice("aof_last_bgrewrite_status", rewrite.failed, "err", "ok")
	r.int("aof_rewrites", rewrite.done)
	r.choice("aof_last_write_status", failing && status.Logging, "err", "ok")
}

func (r *report) statsSection() {
	stats, since := &r.stats, r.info.atReset.Load()
	var calls int64
	for i := range stats.commands {
		calls += stats.commands[i].calls.Load()
	}
	r.int("total_connections_received", stats.connections.Load())
	r.int("total_commands_processed", calls)
	r.int("total_net_input_bytes", stats.bytesIn.Load())
	r.int("total_net_output_bytes", stats.bytesOut.Load())
	r.int("rejected_connections", stats.rejectedConnections.Load())
	r.int("expired_keys", max(0, r.total.Expiries-since.Expiries))
	r.int("evicted_keys", max(0, r.total.Evictions-since.Evictions))
	r.int("keyspace_hits", max(0, r.total.Hits-since.Hits))
	r.int("keyspace_misses", max(0, r.total.Misses-since.Misses))
	r.int("pubsub_channels", r.broker.Len(pubsub.Channel))
	r.int("pubsub_patterns", r.broker.Len(pubsub.Pattern))
	r.int("pubsubshard_channels", r.broker.Len(pubsub.Shard))
	r.tracker.mu.Lock()
	r.int("tracking_total_keys", int64(len(r.tracker.readers)))
	r.int("tracking_total_items", r.tracker.items)
	r.int("tracking_total_prefixes", int64(len(r.tracker.prefixes)))
	r.tracker.mu.Unlock()
	r.int("total_error_replies", stats.errorReplies.Load())
	r.int("client_query_buffer_limit_disconnections", stats.inputDisconnects.Load())
	r.int("client_output_buffer_limit_disconnections", stats.slowDisconnects.Load())
}

func (r *report) commandsSection() {
	for cmd := range r.everyCommand {
		c := &r.stats.commands[cmd.Index()]
		calls, micros, rejected, failed := c.calls.Load(), c.nanos.Load()/1000, c.rejected.Load(), c.failed.Load()
		if calls+rejected+failed > 0 {
			r.word("cmdstat_"+cmd.Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				calls, micros, float64(micros)/float64(max(calls, 1)), rejected, failed))
		}
	}
}

func (r *report) errorsSection() {
	counts, plain := r.stats.errorCounts(), strings.NewReplacer("#", "_", ":", "_", "\r", "_", "\n", "_")
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.word("errorstat_"+plain.Replace(code), "count="+decimal(counts[code]))
	}
}

// keyspaceSection gives avg_ttl as Redis does while it has no estimate, because parsers expect the field.
func (r *report) keyspaceSection() {
	for i, db := range r.dbs {
		if db.Entries.Keys > 0 {
			r.word(fmt.Sprint("db", i), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=0", db.Entries.Keys, db.Timed))
		}
	}
}
