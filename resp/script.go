package resp

import (
	"strings"
	"time"

	"github.com/seawall/seawall/internal/command"
)

const errNoScripts command.Error = "ERR scripts are not allowed on an address that is not loopback; the option AllowScripts allows them"

func isScripting(cmd *command.Command) bool {
	switch name, _, _ := strings.Cut(cmd.Name, "|"); name {
	case "eval", "eval_ro", "evalsha", "evalsha_ro", "fcall", "fcall_ro", "script", "function":
		return true
	}
	return false
}

// observeScript counts a command that a script has called.
func (s *Server) observeScript(cmd *command.Command, args []string, elapsed time.Duration, err error) {
	s.tracker.observeScript(cmd, args)
	counters := &s.stats.commands[cmd.Index()]
	counters.calls.Add(1)
	counters.nanos.Add(int64(elapsed))
	if err != nil {
		text := cmd.MessageFor(err)
		counters.failed.Add(1)
		s.stats.countError(text)
		s.stats.scriptError.Store(&text)
	} else if s.stats.scriptError.Load() != nil {
		s.stats.scriptError.Store(nil)
	}
}

// repeatsScriptError reports whether a script's error only passes on that of a command, which is counted already.
func (s *stats) repeatsScriptError(text string) bool {
	last := s.scriptError.Swap(nil)
	return last != nil && strings.HasPrefix(text, *last)
}
