package resp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
)

// A valueRule checks a setting's new value, and returns it as CONFIG GET will show it.
type valueRule func(text, current string) (string, error)

// echoedSettings returns Redis's tuning settings, with its defaults. They have no effect.
func echoedSettings() (all []*setting) {
	// Each entry is "name=value", or "name/older name=value".
	add := func(parse valueRule, entries ...string) {
		for _, entry := range entries {
			names, value, _ := strings.Cut(entry, "=")
			all = append(all, &setting{names: strings.Split(names, "/"), value: value, parse: parse})
		}
	}
	add(integer(0, math.MaxInt64),
		"hash-max-listpack-entries/hash-max-ziplist-entries=512", "zset-max-listpack-entries/zset-max-ziplist-entries=128",
		"set-max-intset-entries=512", "set-max-listpack-entries=128", "set-max-listpack-value=64", "list-compress-depth=0",
		"stream-node-max-entries=100", "hz=10", "active-expire-effort=1", "slowlog-max-len=128", "latency-monitor-threshold=0",
		"maxmemory-samples=5", "maxmemory-eviction-tenacity=10", "lfu-log-factor=10", "lfu-decay-time=1", "tcp-keepalive=300",
		"auto-aof-rewrite-percentage=100", "rdb-key-save-delay=0", "key-load-delay=0", "acllog-max-len=128", "shutdown-timeout=10",
		"repl-ping-replica-period/repl-ping-slave-period=10", "repl-timeout=60", "repl-backlog-ttl=3600", "repl-diskless-sync-delay=5",
		"min-replicas-max-lag/min-slaves-max-lag=10", "replica-priority/slave-priority=100")
	add(integer(math.MinInt32, math.MaxInt64), "list-max-listpack-size/list-max-ziplist-size=-2", "slowlog-log-slower-than=10000")
	add(memory(0, math.MaxInt64),
		"hash-max-listpack-value/hash-max-ziplist-value=64", "zset-max-listpack-value/zset-max-ziplist-value=64",
		"stream-node-max-bytes=4096", "hll-sparse-max-bytes=3000", "client-query-buffer-limit=1073741824", "maxmemory-clients=0",
		"auto-aof-rewrite-min-size=67108864", "repl-backlog-size=1048576")
	add(yesOrNo,
		"appendonly=no", "aof-use-rdb-preamble=yes", "aof-load-truncated=yes", "aof-timestamp-enabled=no",
		"aof-rewrite-incremental-fsync=yes", "no-appendfsync-on-rewrite=no", "rdbcompression=yes", "rdb-save-incremental-fsync=yes",
		"stop-writes-on-bgsave-error=yes", "lazyfree-lazy-eviction=no", "lazyfree-lazy-expire=no", "lazyfree-lazy-server-del=no",
		"lazyfree-lazy-user-del=no", "lazyfree-lazy-user-flush=no", "activerehashing=yes", "activedefrag=no", "dynamic-hz=yes",
		"latency-tracking=yes", "jemalloc-bg-thread=yes", "repl-diskless-sync=yes", "replica-read-only/slave-read-only=yes",
		"replica-serve-stale-data/slave-serve-stale-data=yes", "replica-lazy-flush/slave-lazy-flush=no")
	add(oneOf("everysec", "always", "no"), "appendfsync=everysec")
	add(oneOf("debug", "verbose", "notice", "warning", "nothing"), "loglevel=notice")
	add(oneOf("no", "yes", "clients"), "sanitize-dump-payload=no")
	add(anyText, "latency-tracking-info-percentiles=50 99 99.9")
	add(saveRules, "save=")
	add(bufferLimits, "client-output-buffer-limit=normal 0 0 0 slave 268435456 67108864 60 pubsub 33554432 8388608 60")
	return all
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func anyText(text, _ string) (string, error) { return text, nil }

func refused(reason string) valueRule {
	return func(_, _ string) (string, error) { return "", errors.New(reason) }
}

// unchanged accepts only the value that an option of the cache has.
func unchanged(parse valueRule, option string) valueRule {
	return func(text, current string) (string, error) {
		value, err := parse(text, current)
		if err == nil && value != current {
			err = fmt.Errorf("it is %s for as long as the cache is open; choose it with the option %s", current, option)
		}
		return value, err
	}
}

func oneOf(words ...string) valueRule {
	return func(text, _ string) (string, error) {
		if text = strings.ToLower(text); !slices.Contains(words, text) {
			return "", errors.New("argument(s) must be one of the following: " + strings.Join(words, ", "))
		}
		return text, nil
	}
}

func yesOrNo(text, _ string) (string, error) {
	if text = strings.ToLower(text); text != "yes" && text != "no" {
		return "", errors.New("argument must be 'yes' or 'no'")
	}
	return text, nil
}

func integer(least, most int64) valueRule { return between(least, most, parseInteger) }
func memory(least, most int64) valueRule  { return between(least, most, parseMemory) }

func between(least, most int64, parse func(string) (int64, error)) valueRule {
	return func(text, _ string) (string, error) {
		n, err := parse(text)
		if err == nil && (n < least || n > most) {
			err = fmt.Errorf("argument must be between %d and %d inclusive", least, most)
		}
		return decimal(n), err
	}
}

func parseInteger(text string) (int64, error) {
	n, err := num.ParseInt(text)
	if err != nil {
		return 0, errors.New("argument couldn't be parsed into an integer")
	}
	return n, nil
}

var memoryUnits = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

func parseMemory(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	unit := memoryUnits[strings.ToLower(suffix)]
	if err != nil || unit == 0 || n > math.MaxInt64/unit {
		return 0, errors.New("argument must be a memory value")
	}
	return n * unit, nil
}

func saveRules(text, _ string) (string, error) {
	words := strings.Fields(text)
	if len(words)%2 != 0 || slices.ContainsFunc(words, func(word string) bool { return strings.Trim(word, "0123456789") != "" }) {
		return "", command.Error("Invalid save parameters")
	}
	return strings.Join(words, " "), nil
}

// bufferLimits replaces the three numbers of each class that text names.
func bufferLimits(text, current string) (string, error) {
	words, limits := strings.Fields(strings.ReplaceAll(strings.ToLower(text), "replica", "slave")), strings.Fields(current)
	if len(words)%4 != 0 {
		return "", command.Error("Wrong number of arguments in buffer limit configuration.")
	}
	for class := range slices.Chunk(words, 4) {
		at := slices.Index(limits, class[0])
		if at%4 != 0 {
			return "", command.Error("Invalid client class specified in buffer limit configuration.")
		}
		for i, word := range class[1:] {
			n, err := parseMemory(word)
			if err != nil {
				return "", command.Error("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
			}
			limits[at+1+i] = decimal(n)
		}
	}
	return strings.Join(limits, " "), nil
}
