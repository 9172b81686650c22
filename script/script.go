// Package script runs Lua on a cache, as Redis's EVAL does.
//
// A script has Lua 5.1 with Redis's libraries, gets KEYS and ARGV, and calls commands with redis.call. It is one
// transaction: nobody sees it half done, and it reaches the cache's directory whole or not at all. It may use any key,
// but one that uses only those of KEYS runs beside other work.
//
// Run only scripts that you trust. They cannot reach files or the operating system, but their memory is not bounded.
package script

import (
	"fmt"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/scripting"
	"github.com/seawall/seawall/types"
)

// Script is compiled Lua. It belongs to no cache, and is safe for concurrent use.
type Script struct {
	program *scripting.Program
	runner  *scripting.Runner
	timeout time.Duration
}

// Compile compiles a script, which may begin with a line such as "#!lua flags=no-writes". A mistake is ErrInvalid.
func Compile(source string) (*Script, error) {
	program, err := scripting.Compile(source)
	if err != nil {
		return nil, err
	}
	return &Script{program, new(scripting.Runner), scripting.DefaultTimeout}, nil
}

// MustCompile is [Compile] for a constant. It panics on a mistake.
func MustCompile(source string) *Script {
	s, err := Compile(source)
	if err != nil {
		panic(err)
	}
	return s
}

// WithTimeout returns the script with another time limit than five seconds. The limit is in real time, whatever the
// cache's clock, and must be positive.
func (s *Script) WithTimeout(limit time.Duration) *Script { return &Script{s.program, s.runner, limit} }

// Run runs the script on db, which is the Commands of a Cache or of a Tx of UpdateAll.
//
// An error that the script raises or returns has Redis's text. If it is that of a command, it also matches what the
// command's Go method would return, such as ErrWrongType. As in Redis, the script's earlier writes then stay; to undo
// them, run it inside UpdateAll and return the error. A script that passes its time limit is always undone, and its
// error matches context.DeadlineExceeded.
func (s *Script) Run(db types.Commands, keys []string, args ...string) (Result, error) {
	if s.timeout <= 0 {
		return Result{}, fmt.Errorf("%w: the script's time limit is %v, and must be positive", seawall.ErrInvalid, s.timeout)
	}
	reply, whole, err := s.runner.Run(db, s.program, s.timeout, keys, args)
	if err != nil {
		return Result{}, err
	} else if whole {
		return Result{kind: '$', text: reply}, nil
	}
	var result Result
	result.read(reply)
	return result, nil
}
