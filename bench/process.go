package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
)

// Each entrant of a row runs in a process of its own, which is frozen between its turns. In a shared process, one
// cache's garbage would start a collection that marks every cache's heap during the others' turns. Here a collection
// or a queue of maintenance that is unfinished when a turn ends goes on in the same entrant's next turn.
//
// The child finds its job in the environment and writes a reading once it is ready. Each byte on its standard input
// then asks for a turn and its reading, and the end of the input ends it.

const jobVariable = "SEAWALL_BENCH_JOB"

type job struct {
	Settings     settings
	Row, Entrant string
}

type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	readings *json.Decoder
}

func (r row) run(s settings) (scored results, err error) {
	var names []string
	processes := map[string]*process{}
	defer func() {
		for _, p := range processes {
			err = errors.Join(err, p.end())
		}
	}()
	for _, e := range r.entrants {
		p, err := startProcess(job{s, r.name, e.name})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
		names, processes[e.name] = append(names, e.name), p
		if _, err := p.await(); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
	}
	rounds := 1
	if r.timed() {
		rounds = s.Rounds
	}
	return alternate(names, rounds, func(name string) (reading, error) { return processes[name].turn() })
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
	cmd := exec.Command(self) //nolint:gosec,noctx // this program, which end waits for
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

// await waits for the process's next reading, and then freezes it.
func (p *process) await() (got reading, err error) {
	if err := p.readings.Decode(&got); err != nil {
		return got, fmt.Errorf("its process gave no result: %w", err)
	}
	return got, freeze(p.cmd.Process)
}

func (p *process) turn() (reading, error) {
	if _, err := p.requests.Write([]byte{0}); err != nil {
		return reading{}, err
	}
	if err := thaw(p.cmd.Process); err != nil {
		return reading{}, err
	}
	return p.await()
}

func (p *process) end() error {
	return errors.Join(p.requests.Close(), thaw(p.cmd.Process), p.cmd.Wait())
}

// serveIfEntrant does the job and exits if this process was started for one.
func serveIfEntrant() {
	encoded, ok := os.LookupEnv(jobVariable)
	if !ok {
		return
	}
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		log.Fatal(err)
	}
	if err := j.serve(); err != nil {
		log.Fatalf("%s: %v", j.Entrant, err)
	}
	os.Exit(0)
}

func (j job) find() (*entrant, error) {
	all, err := tables(j.Settings)
	if err != nil {
		return nil, err
	}
	for _, t := range all {
		for _, r := range t.rows {
			if r.name == j.Row {
				return r.entrant(j.Entrant), nil
			}
		}
	}
	return nil, fmt.Errorf("no row is named %q", j.Row)
}

func (j job) serve() (err error) {
	e, err := j.find()
	if err != nil {
		return err
	}
	if e.measure != nil {
		figure, err := e.measure()
		if err != nil {
			return err
		}
		return answer(func() (reading, error) { return reading{Figure: figure}, nil })
	}
	if e.describe != nil {
		return answer(e.describe)
	}
	if e.drive != nil {
		turn, err := e.drive()
		if err != nil {
			return err
		}
		return answer(func() (reading, error) {
			figure, err := turn()
			return reading{Figure: figure}, err
		})
	}
	steps, err := e.prepare()
	if err != nil {
		return err
	}
	runtime.GC() // what preparing left behind is not the timed work's garbage
	if err := runSlice(steps, j.Settings.Slice).Tally.err(); err != nil {
		return fmt.Errorf("warming up: %w", err)
	}
	if j.Settings.CPUProfile != "" && e.name == seawallName {
		var file *os.File
		if file, err = os.Create(j.Settings.CPUProfile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return answer(func() (reading, error) { return runSlice(steps, j.Settings.Slice), nil })
}

func answer(turn func() (reading, error)) (err error) {
	out := json.NewEncoder(os.Stdout)
	request := make([]byte, 1)
	for got := (reading{}); err == nil; got, err = turn() {
		if err := out.Encode(got); err != nil {
			return err
		}
		if _, err := os.Stdin.Read(request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return err
}
