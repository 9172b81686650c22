// Command seawall serves a cache to Redis clients, and works on the directory of a persistent one.
//
//	seawall serve [FLAGS]          speak Redis's protocol, by default on 127.0.0.1:6379
//	seawall check [-salvage] DIR   verify every file, or recover what can be recovered
//	seawall dump [-raw] DIR        print the contents as JSON lines
//	seawall export DIR URL         copy the keys to Redis
//	seawall import DIR URL         copy the keys of Redis into the directory
//
// The exit status is 0 on success, 1 if the directory is damaged or salvage had to leave something out, 2 for a wrong
// command line, 3 if DIR is missing or is not a cache's directory, 4 if a running cache has it, 6 if export or
// import left keys out, and 5 otherwise.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/redis/go-redis/v9/logging"
)

// The exit statuses.
const (
	exitOK = iota
	exitDamaged
	exitUsage
	exitNoDirectory
	exitLocked
	exitFailed
	exitIncomplete
)

const exitHelp = `
Exit status:
  0  success
  1  the directory is damaged, or salvage had to leave something out
  2  the command line is wrong
  3  DIR is missing, or is not a Seawall directory
  4  a running cache has locked the directory
  5  anything else, such as a file that cannot be read or has a newer format
  6  export or import left out some keys, and named them
`

// A command is a subcommand.
type command struct {
	name, usage, summary, help string
	// setup declares the flags, and returns the function that runs once they are parsed.
	setup func(flags *flag.FlagSet) func(args []string, stdout io.Writer) error
}

// An exitError is an error with a status other than exitFailed.
type exitError struct {
	status int
	error
}

func main() {
	logging.Disable() // go-redis would print each failed attempt before the error that it returns
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	commands := []command{serveCommand(), checkCommand(), dumpCommand(), exportCommand(stderr), importCommand(stderr)}
	if len(args) == 0 {
		printOverview(stderr, commands)
		return exitUsage
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		if len(args) == 0 {
			printOverview(stdout, commands)
			return exitOK
		}
		name, args = args[0], []string{"-h"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(stderr, "seawall: there is no command %q\n\n", name)
		printOverview(stderr, commands)
		return exitUsage
	}
	err := commands[i].run(args, stdout)
	if err == nil {
		return exitOK
	}
	fmt.Fprintf(stderr, "seawall %s: %v\n", name, err)
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		return exitFailed
	}
	if exit.status == exitUsage {
		fmt.Fprintf(stderr, "Usage: seawall %s %s\n", name, commands[i].usage)
	}
	return exit.status
}

func printOverview(w io.Writer, commands []command) {
	fmt.Fprint(w, "Usage: seawall COMMAND [ARGUMENTS]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-22s %s\n", c.name+" "+c.usage, c.summary)
	}
	fmt.Fprint(w, "\nRun \"seawall COMMAND -h\" for more.\n", exitHelp)
}

func (c command) run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	do := c.setup(flags)
	var operands []string
	for len(args) > 0 { // flags may follow operands
		switch err := flags.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			fmt.Fprintf(stdout, "Usage: seawall %s %s\n\n%s", c.name, c.usage, c.help)
			flags.SetOutput(stdout)
			flags.PrintDefaults()
			fmt.Fprint(stdout, exitHelp)
			return nil
		case err != nil:
			return exitError{exitUsage, err}
		}
		if args = flags.Args(); len(args) > 0 {
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return do(operands, stdout)
}
