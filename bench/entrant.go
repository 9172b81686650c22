package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// An entrant is one cache's way to do a row's work, in a process of its own. It has prepare or drive if the row is
// timed, and measure or describe if not.
type entrant struct {
	name string
	// prepare returns a step for each goroutine.
	prepare func() ([]step, error)
	// drive returns the turn of an entrant that another program times, which gives millions of operations a second.
	drive   func() (turn func() (float64, error), err error)
	measure func() (float64, error)
	// describe is measure for a figure with a note.
	describe func() (reading, error)
}

// ready does what comes before the entrant's first turn.
func (e *entrant) ready(slice time.Duration) (turn func() (reading, error), err error) {
	figure := e.measure
	switch {
	case e.describe != nil:
		return e.describe, nil
	case e.prepare != nil:
		steps, err := e.prepare()
		if err != nil {
			return nil, err
		}
		runtime.GC() // what preparing left behind is not the timed work's garbage
		if err := runSlice(steps, slice).Tally.err(); err != nil {
			return nil, fmt.Errorf("warming up: %w", err)
		}
		return func() (reading, error) { return runSlice(steps, slice), nil }, nil
	case e.drive != nil:
		figure, err = e.drive()
	}
	return func() (got reading, err error) {
		got.Figure, err = figure()
		return got, err
	}, err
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

func (j job) serve() error {
	all, err := tables(j.Settings)
	if err != nil {
		return err
	}
	var (
		requests, readings = json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
		turn               func() (reading, error)
		cpu                profile
	)
	for err == nil {
		var (
			request string
			got     reading
		)
		switch err = requests.Decode(&request); {
		case errors.Is(err, io.EOF):
			return cpu.stop()
		case err != nil:
		case request == nextTurn:
			got, err = turn()
		default:
			if turn, err = j.ready(all, request); err == nil && j.Entrant == seawallName {
				err = errors.Join(cpu.stop(), cpu.start(j.Settings.CPUProfile))
			}
		}
		if err == nil {
			err = readings.Encode(got)
		}
	}
	return err
}

func (j job) ready(all []table, name string) (turn func() (reading, error), err error) {
	for _, t := range all {
		if r := t.row(name); r != nil {
			return r.entrant(j.Entrant).ready(j.Settings.Slice)
		}
	}
	return nil, fmt.Errorf("no row is named %q", name)
}

// A profile is the CPU profile that is being written, if any.
type profile struct{ file *os.File }

// start does nothing if path is empty.
func (p *profile) start(path string) (err error) {
	if path == "" {
		return nil
	}
	if p.file, err = os.Create(path); err != nil {
		return err
	}
	return pprof.StartCPUProfile(p.file)
}

func (p *profile) stop() error {
	if p.file == nil {
		return nil
	}
	defer func() { p.file = nil }()
	pprof.StopCPUProfile()
	return p.file.Close()
}
