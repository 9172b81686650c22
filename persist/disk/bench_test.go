package disk_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

// fixedState emits the same payloads each time and ignores what it is given.
type fixedState [][]byte

func (fixedState) Load(read func() error) error { return read() }

func (fixedState) Apply([]byte) error { return nil }

func (s fixedState) Snapshot(cut func() error, emit func([]byte) error) error {
	err := cut()
	for i := 0; err == nil && i < len(s); i++ {
		err = emit(s[i])
	}
	return err
}

func openFixed(b *testing.B, path string, options persist.Options, state fixedState) *disk.Dir {
	d, err := disk.Open(disk.Config{Path: path, Options: options}, state)
	require.NoError(b, err)
	d.Start()
	return d
}

func BenchmarkAppend(b *testing.B) {
	for _, c := range []struct {
		sync    persist.Sync
		writers int
	}{{persist.SyncEverySecond, 1}, {persist.SyncEverySecond, 2}, {persist.SyncAlways, 1}, {persist.SyncAlways, 64}} {
		b.Run(fmt.Sprintf("%v/%d", c.sync, c.writers), func(b *testing.B) {
			d := openFixed(b, b.TempDir(), persist.Options{Sync: c.sync}, nil)
			payload := bytes.Repeat([]byte("x"), 100)
			var writers sync.WaitGroup
			var failures atomic.Int64
			b.ResetTimer()
			for w := range c.writers {
				writers.Go(func() {
					for i := w; i < b.N; i += c.writers {
						if ticket, err := d.Append(payload); err != nil || d.Wait(ticket) != nil {
							failures.Add(1)
						}
					}
				})
			}
			writers.Wait()
			b.StopTimer()
			require.Zero(b, failures.Load())
			require.NoError(b, d.Close())
		})
	}
}

func BenchmarkOpenEmpty(b *testing.B) {
	for b.Loop() {
		require.NoError(b, openFixed(b, b.TempDir(), persist.Options{}, nil).Close())
	}
}

func BenchmarkMillionKeys(b *testing.B) {
	random, state := rand.New(rand.NewPCG(1, 2)), make(fixedState, 400)
	for i := range state {
		for range 2500 {
			state[i] = fmt.Appendf(state[i], "key:%012d%032x%032x", random.IntN(1e6), random.Uint64(), random.Uint64())
		}
	}
	path := b.TempDir()
	b.Run("save", func(b *testing.B) {
		d := openFixed(b, path, persist.Options{}, state)
		for b.Loop() {
			require.NoError(b, d.Save())
		}
		require.NoError(b, d.Close())
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			_, err := disk.Check(path, state)
			require.NoError(b, err)
		}
	})
}
