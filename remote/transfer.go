package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/types"
)

// ErrIncomplete is the error of an [Export] or [Import] that ran to its end, but has keys in [TransferResult.Failed] or
// may have missed or lost some.
var ErrIncomplete = errs.ErrIncomplete

// The limits of one pipeline of a transfer. The key that passes transferBytes is the last.
const (
	transferKeys  = 1000
	transferBytes = 4 << 20
)

// TransferOptions are the options of [Export] and [Import]. The zero value copies all of database 0 and overwrites nothing.
type TransferOptions struct {
	// Match is a Redis glob pattern that the keys must match. Default "*".
	Match string
	// Replace overwrites the keys that the destination already has.
	Replace bool
	// DB is the number of the cache's database. The client's options choose Redis's.
	DB int
	// Progress is called after each batch, on the caller's goroutine, with the result so far.
	Progress func(TransferResult)
}

// TransferResult says what became of the keys. Each one that the transfer got to is in exactly one of the fields.
type TransferResult struct {
	Copied   int64
	Gone     int64      // keys that expired or were deleted at the source before their turn
	Existing []string   // keys that the destination already had, and keeps
	Failed   []KeyError // keys that could not be copied
}

// A KeyError is why one key could not be copied.
type KeyError struct {
	Key string
	Err error
}

func (e KeyError) Error() string { return fmt.Sprintf("key %.200q: %v", e.Key, e.Err) }

func (e KeyError) Unwrap() error { return e.Err }

// A transfer is what an export and an import have in common.
type transfer struct {
	TransferOptions
	db     types.Commands
	client redis.UniversalClient
	ahead  int64 // how many milliseconds Redis's clock is ahead of the cache's
	result TransferResult
}

func runTransfer(ctx context.Context, cache *seawall.Cache, client redis.UniversalClient, options TransferOptions,
	run func(*transfer, context.Context) error,
) (TransferResult, error) {
	if cache == nil {
		return TransferResult{}, fmt.Errorf("%w: the cache is nil", errs.ErrInvalid)
	}
	if err := checkClient(client); err != nil {
		return TransferResult{}, err
	}
	db, err := cache.Select(options.DB)
	if err != nil {
		return TransferResult{}, err
	}
	options.Match = cmp.Or(options.Match, "*")
	t := &transfer{TransferOptions: options, db: db, client: client}
	if err = t.greet(ctx); err == nil {
		err = run(t, ctx)
	}
	if failed := t.result.Failed; err == nil && len(failed) > 0 {
		err = fmt.Errorf("%w: %d failed, the first being %w", ErrIncomplete, len(failed), failed[0])
	}
	return t.result, err
}

func (t *transfer) now() int64 { return keyspace.Handle(t.db).Now() }

// greet checks that the client suits the server, and compares the clocks. If they agree to a second, deadlines are
// copied exactly.
func (t *transfer) greet(ctx context.Context) error {
	if node, single := t.client.(*redis.Client); single {
		info, err := node.Info(ctx, "server").Result()
		if err != nil {
			return fmt.Errorf("seawall: asking Redis for INFO: %w", err)
		}
		// Valkey has another name for the field.
		if mode := cmp.Or(infoField(info, "redis_mode"), infoField(info, "server_mode")); mode == "cluster" || mode == "sentinel" {
			return fmt.Errorf("%w: the server is in %s mode, but the client is for a single server", errs.ErrInvalid, mode)
		}
	}
	before := t.now()
	theirs, err := t.client.Time(ctx).Result()
	if err != nil {
		return fmt.Errorf("seawall: asking Redis for TIME: %w", err)
	}
	nearest := min(max(theirs.UnixMilli(), before), t.now())
	if ahead := theirs.UnixMilli() - nearest; max(ahead, -ahead) > time.Second.Milliseconds() {
		t.ahead = ahead
	}
	return nil
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// settle records the outcome of writing a key.
func (t *transfer) settle(key string, written bool) {
	if written {
		t.result.Copied++
	} else {
		t.result.Existing = append(t.result.Existing, key)
	}
}

// fail records that a key was not copied. It returns the error, unless that is about this key alone.
func (t *transfer) fail(key string, cause error) error {
	failure := KeyError{key, cause}
	if t.result.Failed = append(t.result.Failed, failure); aboutOneKey(cause) {
		return nil
	}
	return fmt.Errorf("seawall: the transfer stopped at %w", failure)
}

func aboutOneKey(err error) bool {
	if reply, ok := errors.AsType[redis.Error](err); ok {
		code, _, _ := strings.Cut(reply.Error(), " ")
		return !slices.Contains([]string{"OOM", "READONLY", "MISCONF", "NOREPLICAS", "LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "NOAUTH", "WRONGPASS"}, code)
	}
	return errors.Is(err, errs.ErrInvalid) || errors.Is(err, errs.ErrTooLarge)
}

func (t *transfer) report() {
	if t.Progress != nil {
		t.Progress(t.result)
	}
}

// pipelined sends the commands that queue adds. The error is a failure to get all their answers; each has its own.
func pipelined(ctx context.Context, client redis.Cmdable, queue func(redis.Pipeliner)) error {
	cmds, err := client.Pipelined(ctx, func(p redis.Pipeliner) error {
		queue(p)
		return nil
	})
	// A refused connection can leave the commands with neither an answer nor an error.
	if err != nil && !slices.ContainsFunc(cmds, func(c redis.Cmder) bool { return c.Err() != nil }) {
		return err
	}
	return nil
}
