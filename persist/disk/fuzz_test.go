package disk

import (
	"bytes"
	"errors"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/vfs/simfs"
	"github.com/seawall/seawall/persist"
)

// requireFrugal fails if read allocates out of proportion to an input of this size.
func requireFrugal(t *testing.T, size int, read func()) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	read()
	metrics.Read(sample)
	require.Less(t, sample[0].Value.Uint64()-before, uint64(16<<20+size<<10))
}

// framed gives bodies, each after a byte of length, the valid checksums that a fuzzer would never find.
func framed(file []byte, salt uint64, bodies []byte) []byte {
	for len(bodies) > 0 {
		body := bodies[1:min(1+int(bodies[0]), len(bodies))]
		var head [frameHeaderSize]byte
		describe(body).encode(head[:], salt, int64(len(file)))
		file, bodies = append(append(file, head[:]...), body...), bodies[1+len(body):]
	}
	return file
}

// requireSalvageable checks that unless the format is newer, salvage gives a directory that opens, and loses nothing
// of one that needed no salvage.
func requireSalvageable(t *testing.T, files map[string][]byte, size int) {
	var checked, salvaged ledger
	var damage, err error
	fs := simfs.With(files)
	requireFrugal(t, size, func() {
		_, damage = check(fs, simDir, &checked)
		_, err = salvage(fs, simDir, &salvaged)
	})
	if errors.Is(err, errNewerFormat) {
		return
	}
	require.NoError(t, err)
	if damage == nil {
		require.Equal(t, checked.entries, salvaged.entries)
		fs = simfs.With(files)
	}
	for range 2 { // the second sees what the first has repaired
		d, l, err := openLedger(fs, persist.Options{})
		require.NoError(t, err)
		require.NoError(t, d.Close())
		require.Equal(t, salvaged.entries, l.entries)
	}
}

func FuzzSnapshotReader(f *testing.F) {
	files, _ := closedDirectory(f)
	f.Add(files[simPath(2, snapshotExt)], false)
	f.Add([]byte("\x0a\x03\x05\x00\x00\x00\x03\x08abc\x01\x04"), true)
	f.Add([]byte("\x08\x01\x03\x00\x00\x00\x01\x00a\x0b\x02\x06\x00\x00\x00\x21\x00b\x7e\x01\x00\x01\x04"), true)
	f.Fuzz(func(t *testing.T, file []byte, frame bool) {
		if frame {
			file = framed(header{number: 2, salt: 7}.encode(snapshotMagic), 7, file)
		}
		requireFrugal(t, len(file), func() { _ = Restore(bytes.NewReader(file), new(heedless)) })
		if !frame { // a ledger's entries would depend on the order of invented payloads
			requireSalvageable(t, map[string][]byte{simPath(2, snapshotExt): file}, len(file))
			return
		}
		fs := simfs.With(map[string][]byte{simPath(2, snapshotExt): file})
		requireFrugal(t, len(file), func() {
			_, err := salvage(fs, simDir, new(heedless))
			require.NoError(t, err)
		})
	})
}

// heedless is a State that takes every payload and stays empty.
type heedless struct{ ledger }

func (*heedless) Load(read func() error) error { return read() }

func (*heedless) Apply([]byte) error { return nil }

func FuzzLogReader(f *testing.F) {
	files, _ := closedDirectory(f)
	f.Add(files[simPath(2, segmentExt)], files[simPath(3, segmentExt)], false, uint64(0), uint32(0))
	f.Add([]byte("\x03one\x03two"), []byte("\x05three"), true, uint64(2*(frameHeaderSize+3)), uint32(framesOffset))
	f.Fuzz(func(t *testing.T, first, second []byte, frame bool, base uint64, synced uint32) {
		dir := map[string][]byte{simPath(2, snapshotExt): files[simPath(2, snapshotExt)], simPath(2, segmentExt): first, simPath(3, segmentExt): second}
		if frame {
			segment := func(h header, base uint64, bodies []byte) []byte {
				return framed(bytes.Join([][]byte{h.encode(segmentMagic), encodeBase(base, h.salt), encodeSynced(synced, h.salt)}, nil), h.salt, bodies)
			}
			dir = map[string][]byte{
				simPath(1, segmentExt): segment(header{number: 1, salt: 7}, 0, first),
				simPath(2, segmentExt): segment(header{number: 2, parent: 7, salt: 8}, base, second),
			}
		}
		requireSalvageable(t, dir, len(first)+len(second))
	})
}
