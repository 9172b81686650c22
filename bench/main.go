// Bench compares Seawall with other caches and prints the results as Markdown.
//
// The harness is table.go (rows and printing), target.go (verdicts), alternate.go (timing), process.go and entrant.go
// (the two sides of an entrant's process), and batch.go and duel.go (rows that share their data). A table is a file with
// a function that [tables] lists.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"
)

const usage = `Usage: go run -C bench . [flags]

Compares Seawall with other caches and prints Markdown. A full run takes minutes; run nothing else meanwhile.
Relative paths start at bench/.

  go run -C bench . -peers otter -run '^Get, 10,000'           one row, in a few seconds
  go run -C bench . -run '^Loader hit, 10,000' -cpuprofile /tmp/cpu.prof
  go run -C bench . -traces DIR -run '^Trace'                  miss ratios only
  go run -C bench . -run ' elements$'                          data structures; needs redis-server and redis-benchmark
  go run -C bench . -run 'log$|^Sync|^Save|^Load,|^Pause'      persistence
  go run -C bench . -run '^Protocol'                           the server and Lua; needs redis-benchmark
  go run -C bench . -run '^Shared'                             the shared tier; needs redis-server
  go run -C bench . -run '^Loader[.]|^Stored Map|hot key|idle'  some rarer calls, shapes and costs, worst first
  go run -C bench . -run '^Sweep'                              every command in every way; '^Sweep HGET ' for one

`

// The entrants' names, which are also the columns' titles.
const (
	seawallName   = "Seawall"
	otterName     = "otter"
	theineName    = "theine"
	ristrettoName = "ristretto"
	sturdycName   = "sturdyc"
	fastcacheName = "fastcache"
	xsyncName     = "xsync.Map"
	redisName     = "Redis"
	miniredisName = "miniredis"
	buntdbName    = "buntdb"
	noTierName    = "no-tier"
)

var allPeers = []string{
	otterName, theineName, ristrettoName, sturdycName, fastcacheName, xsyncName, redisName, miniredisName, buntdbName, noTierName,
}

// settings decide what is run. An entrant's process gets a copy, and builds the same tables from it.
type settings struct {
	Run        string
	Peers      []string
	Rounds     int
	Slice      time.Duration
	CPUProfile string
	Traces     string
	Redis      redisServer
	Scratch    string // a directory that is removed after the run

	FewKeys, ManyKeys int
	MemoryLimits      []int64
	Sizes             []int // of collections, rising
}

func tables(s settings) ([]table, error) {
	traces, err := traceTable(s.Traces)
	return []table{cacheWorkTable(s), floodsTable(s), structuresTable(s), persistenceTable(s), protocolTable(s), sharedTable(s),
		callsTable(s), shapesTable(s), largeTable(s), costsTable(s), sweepTable(s), traces}, err
}

func main() {
	log.SetFlags(0)
	serveIfEntrant()
	s := settings{FewKeys: 10_000, ManyKeys: 1_000_000, MemoryLimits: []int64{16 << 20, 128 << 20}, Sizes: []int{10, 1000, 100_000}}
	flag.StringVar(&s.Run, "run", "", "run only the rows whose name matches `regexp`")
	peers := flag.String("peers", strings.Join(allPeers, ","), "`list` of peers to run beside Seawall; may be empty")
	flag.IntVar(&s.Rounds, "rounds", 21, "rounds of a timed row; a figure to publish needs 21 or more")
	flag.DurationVar(&s.Slice, "slice", 50*time.Millisecond, "each entrant's turn in a round; a figure to publish needs 20ms to 100ms")
	flag.StringVar(&s.CPUProfile, "cpuprofile", "", "write a CPU profile of Seawall's turns in the last row to `file`")
	flag.StringVar(&s.Traces, "traces", "", "also replay the traces in `dir`: one key per line, plain or gzip")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; choose rows with -run", flag.Arg(0))
	}
	s.Peers = strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' })
	if err := report(os.Stdout, s); err != nil {
		log.Fatal(err)
	}
}

// report runs the chosen rows and prints each as it ends. A missed target is a result, not an error.
func report(w io.Writer, s settings) error {
	if s.Rounds < 1 || s.Slice <= 0 {
		return errors.New("-rounds and -slice must be positive")
	}
	for _, peer := range s.Peers {
		if !slices.Contains(allPeers, peer) {
			return fmt.Errorf("-peers: %q is not one of %s", peer, strings.Join(allPeers, ", "))
		}
	}
	pattern, err := regexp.Compile(s.Run)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	all, err := tables(s)
	if err != nil {
		return err
	}
	var chosen []table
	for _, t := range all {
		if t = t.only(pattern, s.Peers); len(t.rows) > 0 {
			chosen = append(chosen, t)
		}
	}
	if len(chosen) == 0 {
		return fmt.Errorf("-run: no row matches %q", s.Run)
	}
	_, err = fmt.Fprintf(w, "%s, %d CPUs, %s/%s, %s. Timed rows: %d rounds of %v.\n",
		cpuid.CPU.BrandName, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version(), s.Rounds, s.Slice)
	if err != nil {
		return err
	}
	if s.Scratch, err = os.MkdirTemp("", "seawall-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.Scratch)
	for _, t := range chosen {
		if t.onRedis || slices.Contains(t.columns(), redisName) {
			if err := findRedis(); err != nil {
				log.Printf("Skipping %q, which needs Redis on PATH; -peers without Redis runs a table that only compares with it.\n%v", t.title, err)
				continue
			}
			var stop func()
			if s.Redis, stop, err = startRedis(); err != nil {
				return err
			}
			defer stop()
		}
		if err := t.print(w, s); err != nil {
			return err
		}
	}
	return nil
}
