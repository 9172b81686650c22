package resp

import (
	"bytes"
	"maps"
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

// A streak is a client's latest calls of one command, which are not in the server's counters yet. They are added when
// the command changes and before any reply is sent, so a pipeline seldom reads the clock or writes shared memory.
type streak struct {
	command *command.Command
	calls   int64
	since   time.Duration
}

func (c *conn) beginCall(cmd *command.Command) {
	// The commands that report or reset the counters have WholeKeyspace, and must find them up to date.
	if cmd != c.streak.command || cmd.Flags&command.WholeKeyspace != 0 {
		c.settle()
		c.streak.command = cmd
		c.lastCommand.Store(cmd)
	}
}

func (c *conn) endCall(cmd *command.Command) {
	c.beginCall(cmd) // EXEC has run others meanwhile
	c.streak.calls++
}

// settle shows the other goroutines what the client has done.
func (c *conn) settle() {
	if c.streak.calls == 0 {
		return
	}
	now, counters := c.server.uptime(), &c.server.stats.commands[c.streak.command.Index()]
	counters.calls.Add(c.streak.calls)
	counters.nanos.Add(int64(now - c.streak.since))
	c.streak.calls, c.streak.since = 0, now
	c.lastActive.Store(int64(now))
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
