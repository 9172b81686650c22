package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/vfs/simfs"
	"github.com/seawall/seawall/persist"
)

const simDir = "data"

// A ledger is a State that is the list of its payloads, so one that is lost, repeated or out of place shows.
// A payload of the log is an entry. One of a snapshot is 'S', two bytes of index, and the entry.
type ledger struct {
	mu      sync.Mutex
	entries []string
	during  func() // runs in a snapshot, after the cut
}

func (*ledger) Load(read func() error) error { return read() }

func (l *ledger) Apply(payload []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(payload) < 3 || payload[0] != 'S' || payload[2] > 1 {
		l.entries = append(l.entries, string(payload))
		return nil
	}
	i := int(binary.LittleEndian.Uint16(payload[1:]))
	l.entries = append(l.entries, make([]string, max(0, i+1-len(l.entries)))...)
	if l.entries[i] != "" {
		return errors.New("an entry came twice")
	}
	l.entries[i] = string(payload[3:])
	return nil
}

func (l *ledger) Snapshot(cut func() error, emit func([]byte) error) error {
	l.mu.Lock()
	entries, during, err := l.entries, l.during, cut()
	l.mu.Unlock()
	for i := 0; err == nil && i < len(entries); i++ {
		if during != nil && i == len(entries)/2 {
			during()
		}
		err = emit(append(binary.LittleEndian.AppendUint16([]byte{'S'}, uint16(i)), entries[i]...))
	}
	return err
}

// commit appends an entry as a transaction does, and returns how many the ledger then has.
func (l *ledger) commit(d *Dir, entry string) (n int, ticket uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ticket, err = d.Append([]byte(entry)); err == nil {
		l.entries = append(l.entries, entry)
	}
	return len(l.entries), ticket, err
}

// lose appends an entry as an expiry does: it counts even if the log has failed.
func (l *ledger) lose(d *Dir, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := entryOf(name, len(l.entries), 0)
	d.AppendLoss([]byte(entry))
	l.entries = append(l.entries, entry)
}

func (l *ledger) list() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// entryOf returns a payload of at least size bytes.
func entryOf(name string, n, size int) string {
	return fmt.Sprintf("L%s %d %s.", name, n, strings.Repeat("x", size))
}

func requirePrefix(t *testing.T, committed, got []string, promised int, when string) {
	t.Helper()
	if len(got) < promised || len(got) > len(committed) || !slices.Equal(committed[:len(got)], got) {
		require.Failf(t, "not a prefix that has all that was promised", "%s: %d promised\ncommitted %.10q\nrecovered %.10q", when, promised, committed, got)
	}
}

// simConfig has segments of a few sectors, and compacts after a few of them.
func simConfig(options persist.Options) Config {
	return Config{
		Path: simDir, Options: options, Logger: slog.New(slog.DiscardHandler),
		sizes: sizes{minSegment: 2 * simfs.SectorSize, maxSegment: 3 * simfs.SectorSize, compactionFloor: 6 * simfs.SectorSize},
	}
}

func openLedger(fs *simfs.FS, options persist.Options) (*Dir, *ledger, error) {
	l := new(ledger)
	d, err := open(fs, simConfig(options), l)
	return d, l, err
}

func simPath(number uint64, ext string) string { return folder{path: simDir}.numbered(number, ext) }

// closedDirectory returns the files of a directory that has snapshot 2 and segments 2 to 4, and its entries: three in
// each of those files.
func closedDirectory(t testing.TB) (files map[string][]byte, entries []string) {
	fs := simfs.New()
	for run := range 3 {
		d, l, err := openLedger(fs, persist.Options{})
		require.NoError(t, err)
		write := func() {
			for _, size := range []int{0, 60, 9} {
				_, _, err := l.commit(d, entryOf("closed", len(l.entries), size))
				require.NoError(t, err)
			}
		}
		if write(); run == 0 {
			require.NoError(t, d.Save())
			write()
		}
		require.NoError(t, d.Close())
		entries = l.entries
	}
	return fs.Contents(), entries
}
