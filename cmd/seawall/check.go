package main

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/seawall/seawall/persist/disk"
)

const checkHelp = `Reads the snapshot and the log as opening the cache would, and reports the first damage. A write that a crash left
unfinished at the end of the log is no damage. Without -salvage it changes nothing.

`

func checkCommand() command {
	return command{"check", "[-salvage] DIR", "verify a cache's directory", checkHelp, func(flags *flag.FlagSet) func([]string, io.Writer) error {
		salvage := flags.Bool("salvage", false, "keep what can be read as a new snapshot, and move the old files to a subdirectory;\n"+
			"the result may be a state that the cache never held")
		return func(args []string, stdout io.Writer) error {
			read := disk.Check
			if *salvage {
				read = disk.Salvage
			}
			return withContents(args, read, func(c contents, report disk.Report) error { return printReport(stdout, c, report) })
		}
	}}
}

func printReport(w io.Writer, c contents, report disk.Report) error {
	databases, err := c.databases()
	if err != nil {
		return err
	}
	var keys int64
	for _, h := range databases {
		n, err := h.Len()
		if err != nil {
			return err
		}
		keys += n
	}
	if report.Snapshot != "" {
		fmt.Fprintf(w, "snapshot: %s\n", report.Snapshot)
	}
	fmt.Fprintf(w, "log segments: %d\nbytes read: %d\nkeys: %d\n", report.Segments, report.Bytes, keys)
	if report.TornTail != nil {
		fmt.Fprintf(w, "torn tail, which recovery drops: %v\n", report.TornTail)
	}
	for _, damage := range report.Skipped {
		fmt.Fprintf(w, "skipped %d bytes: %v\n", damage.Length, damage)
	}
	if report.Originals != "" {
		fmt.Fprintf(w, "the old files are in %s\n", report.Originals)
	}
	if len(report.Skipped) > 0 {
		return exitError{exitDamaged, errors.New("the directory opens again, without the damaged parts")}
	}
	_, err = fmt.Fprintln(w, "ok")
	return err
}
