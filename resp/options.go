package resp

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/errs"
)

// Options configure a [Server]. The zero value is safe.
type Options struct {
	// Password is what AUTH must give, for the user "default". Without one, only loopback addresses are served.
	Password string
	// MaxClients is how many connections are served at once. The default is 10,000.
	MaxClients int
	// MaxBulk is the length of the longest argument: by default, and at most, 512 MiB. A whole request, and the
	// commands queued by one MULTI, may take twice that, or 1 MiB if that is more.
	MaxBulk int64
	// MaxBacklog is how many bytes may wait for a client to read them: by default 256 MiB of replies, or 32 MiB of
	// messages. Past it, a client's commands wait, and it is disconnected if it reads nothing for ten seconds. A message
	// cannot wait, so one past the limit disconnects it at once.
	MaxBacklog int64
	// AllowScripts allows Lua on an address that is not loopback. A script's memory cannot be bounded.
	AllowScripts bool
	// ScriptTimeout is how long a script may run before it is stopped and rolled back. The default is five seconds.
	ScriptTimeout time.Duration
	// Intercept, if set, sees each command that a client sends, on that client's goroutine. If it returns an error, that
	// is the reply and the command does not run. The text gets the code ERR unless it begins with a word in capitals.
	Intercept func(args []string) error
	// Logger is told of a command that panicked. The default is [slog.Default].
	Logger *slog.Logger
}

const (
	defaultMaxClients   = 10_000
	largestBulk         = 512 << 20
	defaultReplyBacklog = 256 << 20
	defaultPushBacklog  = 32 << 20
	maxArgs             = 1 << 22

	// Before AUTH.
	strangerArgs    = 10
	strangerBulk    = 16 << 10
	strangerBacklog = 64 << 10
)

func (o Options) check() error {
	if o.MaxClients < 0 || o.MaxBulk < 0 || o.MaxBacklog < 0 || o.ScriptTimeout < 0 {
		return fmt.Errorf("%w: MaxClients, MaxBulk, MaxBacklog and ScriptTimeout must not be negative; use 0 for the default", errs.ErrInvalid)
	}
	if o.MaxBulk > largestBulk {
		return fmt.Errorf("%w: MaxBulk is %d, and no value can be longer than %d", errs.ErrInvalid, o.MaxBulk, largestBulk)
	}
	if len(o.Password) > strangerBulk {
		return fmt.Errorf("%w: Password has %d bytes, and AUTH can carry %d", errs.ErrInvalid, len(o.Password), strangerBulk)
	}
	return nil
}

// limits are those that can change while the server runs.
type limits struct {
	clients, bulk, replyBacklog, pushBacklog atomic.Int64
}

func (l *limits) set(o Options) {
	l.clients.Store(int64(cmp.Or(o.MaxClients, defaultMaxClients)))
	l.bulk.Store(cmp.Or(o.MaxBulk, largestBulk))
	l.replyBacklog.Store(cmp.Or(o.MaxBacklog, defaultReplyBacklog))
	l.pushBacklog.Store(cmp.Or(o.MaxBacklog, defaultPushBacklog))
}

// requestLimit returns how many bytes a client may have sent that have not run, given the longest argument.
func requestLimit(bulk int64) int { return int(max(2*min(bulk, largestBulk), 1<<20)) }

// reply returns the length at which a reply is given up.
func (l *limits) reply() int {
	return int(min(l.replyBacklog.Load(), 1<<30) + min(l.bulk.Load(), largestBulk))
}
