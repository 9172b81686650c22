package resp

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
)

// stats are the server's counters.
type stats struct {
	commands []commandStats // by the command's Index

	connections, rejectedConnections  atomic.Int64
	bytesIn, bytesOut                 atomic.Int64
	inputDisconnects, slowDisconnects atomic.Int64 // for sending too much, and for reading too little
	errorReplies                      atomic.Int64
	blocked                           atomic.Int64 // clients, now

	scriptError atomic.Pointer[string] // of the last command that a script called, if that failed

	mu     sync.Mutex
	errors map[string]int64 // by code
}

type commandStats struct {
	calls, nanos     atomic.Int64
	rejected, failed atomic.Int64 // before it ran, and as it ran
}

// A script can make up any number of error codes, of any length.
const maxErrorCodes, maxErrorCode = 128, 32

func (s *stats) countError(text string) {
	s.errorReplies.Add(1)
	code, _, found := strings.Cut(text[:min(len(text), maxErrorCode)], " ")
	if !found {
		code = "ERR"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.errors == nil {
		s.errors = map[string]int64{}
	}
	if s.errors[code] > 0 || len(s.errors) < maxErrorCodes {
		s.errors[strings.Clone(code)]++
	}
}

func (s *stats) errorCounts() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.errors)
}

// reset zeroes all that is counted since the start.
func (s *stats) reset() {
	zero := func(counters ...*atomic.Int64) {
		for _, n := range counters {
			n.Store(0)
		}
	}
	for i := range s.commands {
		c := &s.commands[i]
		zero(&c.calls, &c.nanos, &c.rejected, &c.failed)
	}
	zero(&s.connections, &s.rejectedConnections, &s.bytesIn, &s.bytesOut, &s.inputDisconnects, &s.slowDisconnects, &s.errorReplies)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errors = nil
}

func (s *Server) uptime() time.Duration { return time.Since(s.started) }

// A streak is a client's latest calls, which are not in the server's counters yet. They are added before any reply is
// sent, so a pipeline seldom writes shared memory, and reads the clock only when the command changes.
type streak struct {
	tallies [8]tally
	used    int
	current *tally // nil if none is used
	since   time.Duration
}

type tally struct {
	command *command.Command
	calls   int64
	elapsed time.Duration
}

func (c *conn) beginCall(cmd *command.Command) {
	// The commands that report or reset the counters have these flags, and must find them up to date.
	if cmd.Flags&(command.WholeKeyspace|command.Fast) == command.WholeKeyspace && !controlsTransaction(cmd) {
		c.settle()
	}
	c.tallyFor(cmd)
}

func (c *conn) tallyFor(cmd *command.Command) *tally {
	if t := c.streak.current; t != nil && t.command == cmd {
		return t
	}
	return c.switchTally(cmd)
}

func (c *conn) switchTally(cmd *command.Command) *tally {
	s := &c.streak
	if s.used == len(s.tallies) {
		c.settle()
	}
	c.chargeTime()
	i := slices.IndexFunc(s.tallies[:s.used], func(t tally) bool { return t.command == cmd })
	if i < 0 {
		i, s.tallies[s.used] = s.used, tally{command: cmd}
		s.used++
	}
	s.current = &s.tallies[i]
	c.lastCommand.Store(cmd)
	return s.current
}

// chargeTime gives the current command the time since the last charge.
func (c *conn) chargeTime() {
	if s := &c.streak; s.current != nil && s.current.calls > 0 {
		now := c.server.uptime()
		s.current.elapsed += now - s.since
		s.since = now
	}
}

// settle shows the other goroutines what the client has done.
func (c *conn) settle() {
	s := &c.streak
	if s.used == 0 {
		return
	}
	c.chargeTime()
	for _, t := range s.tallies[:s.used] {
		counters := &c.server.stats.commands[t.command.Index()]
		counters.calls.Add(t.calls)
		counters.nanos.Add(int64(t.elapsed))
	}
	s.used, s.current = 0, nil
	c.lastActive.Store(int64(s.since))
	c.db.Store(int32(keyspace.Handle(c.call.DB).DB()))
}

// countFailure counts the error that is the last line of the replies.
func (c *conn) countFailure(cmd *command.Command) {
	buf := bytes.TrimSuffix(c.call.Reply.Buf, []byte("\r\n"))
	line := buf[bytes.LastIndexByte(buf, '\n')+1:]
	c.server.stats.commands[cmd.Index()].failed.Add(1)
	if text := string(line[1:]); !isScripting(cmd) || !c.server.stats.repeatsScriptError(text) {
		c.server.stats.countError(text)
	}
}
