package resp

import (
	"strings"
	"sync"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/persist/disk"
)

func (s *Server) saveCommands() []command.Command {
	return []command.Command{
		{Name: "save", Arity: 1, Flags: command.NoScript | command.NoMulti, Run: s.save},
		{Name: "bgsave", Arity: -1, Flags: command.NoScript, Run: s.bgSave},
		{Name: "bgrewriteaof", Arity: 1, Flags: command.NoScript, Run: s.bgRewrite},
		{Name: "lastsave", Arity: 1, Flags: command.Fast, Run: func(call *command.Call) error {
			call.Reply.Int(s.saver.status(0).SavedAt.Unix())
			return nil
		}},
	}
}

const errSaving command.Error = "ERR Background save already in progress"

// A saver is the state of the snapshots that clients ask for. A snapshot replaces the log before it, so BGSAVE and
// BGREWRITEAOF are one job. Without a directory that job writes nothing, and ends at once.
type saver struct {
	dir *disk.Dir // or nil

	mu      sync.Mutex
	nowhere disk.Status // stands in for the directory's; its Changes are those before the last save
	jobs    [2]saveJob
}

type saveJob struct {
	running bool
	failed  bool
	done    int64
}

const snapshotJob, rewriteJob = 0, 1

// status is given the number of changes since the cache was opened.
func (s *saver) status(changes int64) disk.Status {
	if s.dir != nil {
		return s.dir.Status()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.nowhere
	status.Changes = max(0, changes-status.Changes)
	return status
}

func (s *saver) job(kind int) saveJob {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[kind]
}

func (s *Server) saveNowhere(call *command.Call) error {
	dbs, err := keyspace.Handle(call.DB).Stats()
	if err != nil {
		return err
	}
	s.saver.mu.Lock()
	defer s.saver.mu.Unlock()
	status := &s.saver.nowhere
	status.SavedAt, status.Changes = s.keys.Store().Clock().Now(), total(dbs[:]).Changes
	status.Saves++
	return nil
}

func (s *Server) save(call *command.Call) error {
	call.Reply.OK()
	switch {
	case s.saver.dir == nil:
		return s.saveNowhere(call)
	case s.saver.job(snapshotJob).running:
		return errSaving
	}
	return s.cache.Save()
}

func (s *Server) bgSave(call *command.Call) error {
	if args := call.Args; len(args) > 2 || len(args) == 2 && !strings.EqualFold(args[1], "schedule") {
		return command.ErrSyntax
	}
	call.Reply.Simple("Background saving " + startedOrScheduled(call))
	if s.saver.dir == nil {
		return s.saveNowhere(call)
	}
	if !s.startJob(snapshotJob) {
		return errSaving
	}
	return nil
}

func (s *Server) bgRewrite(call *command.Call) error {
	call.Reply.Simple("Background append only file rewriting " + startedOrScheduled(call))
	if s.saver.dir != nil && !s.startJob(rewriteJob) {
		return command.Error("ERR Background append only file rewriting already in progress")
	}
	return nil
}

// A snapshot waits for the transaction that asked for it.
func startedOrScheduled(call *command.Call) string {
	if keyspace.Handle(call.DB).InTx() {
		return "scheduled"
	}
	return "started"
}

// startJob reports whether no job of the kind was running.
func (s *Server) startJob(kind int) bool {
	s.saver.mu.Lock()
	defer s.saver.mu.Unlock()
	job := &s.saver.jobs[kind]
	if job.running {
		return false
	}
	job.running = true
	s.running.Go(func() {
		err := s.cache.Save() // the directory logs a failure
		s.saver.mu.Lock()
		defer s.saver.mu.Unlock()
		job.running, job.failed = false, err != nil
		job.done++
	})
	return true
}
