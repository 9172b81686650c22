package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// Each entrant of a row runs in a process of its own, which is frozen between its turns. In a shared process, one
// cache's garbage would start a collection that marks every cache's heap during the others' turns. Here a collection
// or a queue of maintenance that is unfinished when a turn ends goes on in the same entrant's next turn.
//
// The child finds its job in the environment. It answers each request on its standard input with a reading, and the end
// of the input ends it. A request is the name of a row to get ready for, or nextTurn.

const (
	jobVariable = "SEAWALL_BENCH_JOB"
	nextTurn    = ""
)

type job struct {
	Settings settings
	Entrant  string
}

type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	readings *json.Decoder
}

// An outcome is a row that has run.
type outcome struct {
	row
	scored results
}

// runRows runs rows in order, with one process for each entrant.
func runRows(s settings, rows ...row) (all []outcome, err error) {
	t := team{}
	defer func() {
		for _, p := range t {
			err = errors.Join(err, p.end())
		}
	}()
	for _, r := range rows {
		scored, err := t.run(s, r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		all = append(all, outcome{r, scored})
	}
	return all, nil
}

// A team is processes by entrant.
type team map[string]*process

func (t team) run(s settings, r row) (results, error) {
	var names []string
	for _, e := range r.entrants {
		if t[e.name] == nil {
			p, err := startProcess(job{s, e.name})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			t[e.name] = p
		}
		if _, err := t[e.name].ask(r.name); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
		names = append(names, e.name)
	}
	rounds := 1
	if r.timed() {
		rounds = s.Rounds
	}
	return alternate(names, rounds, func(name string) (reading, error) { return t[name].ask(nextTurn) })
}

func startProcess(j job) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = childAttributes()
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	readings, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{cmd, requests, json.NewDecoder(readings)}, cmd.Start()
}

// ask lets the process run until it has answered.
func (p *process) ask(request string) (got reading, err error) {
	if err := errors.Join(json.NewEncoder(p.requests).Encode(request), thaw(p.cmd.Process)); err != nil {
		return got, err
	}
	if err := p.readings.Decode(&got); err != nil {
		return got, fmt.Errorf("its process gave no result: %w", err)
	}
	return got, freeze(p.cmd.Process)
}

func (p *process) end() error {
	return errors.Join(p.requests.Close(), thaw(p.cmd.Process), p.cmd.Wait())
}
