package types_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

type modelEntry struct {
	value string
	ttl   time.Duration
}

// model is a plain map that is given the same commands as a cache.
type model struct {
	fixture
	entries map[string]modelEntry
}

// A modelStep is one command with arguments, of which it takes those that it needs.
type modelStep struct {
	Command, Key, Other, Value string
	N                          int
}

var modelCommands = []string{"Set", "SetNX", "Append", "SetRange", "IncrBy", "Del", "Rename", "Copy", "Expire", "Persist", "MSet", "wait"}

func (m model) apply(t *testing.T, s modelStep) {
	old, exists := m.entries[s.Key]
	ttl := time.Duration(s.N) * time.Second
	switch s.Command {
	case "Set":
		require.NoError(t, m.Set(s.Key, s.Value, ttl))
		m.entries[s.Key] = modelEntry{s.Value, ttl}
	case "SetNX":
		if require.Equal(t, !exists, cachetest.Must(m.SetNX(s.Key, s.Value, ttl))); !exists {
			m.entries[s.Key] = modelEntry{s.Value, ttl}
		}
	case "Append":
		cachetest.Must(m.Append(s.Key, s.Value))
		m.entries[s.Key] = modelEntry{old.value + s.Value, old.ttl}
	case "SetRange":
		if cachetest.Must(m.SetRange(s.Key, int64(50*s.N), s.Value)); s.Value != "" {
			edited := make([]byte, max(len(old.value), 50*s.N+len(s.Value)))
			copy(edited, old.value)
			copy(edited[50*s.N:], s.Value)
			m.entries[s.Key] = modelEntry{string(edited), old.ttl}
		}
	case "IncrBy":
		n, _ := strconv.ParseInt(old.value, 10, 64)
		valid := !exists || strconv.FormatInt(n, 10) == old.value
		if require.Equal(t, valid, errOf(m.IncrBy(s.Key, int64(s.N))) == nil); valid {
			m.entries[s.Key] = modelEntry{strconv.FormatInt(n+int64(s.N), 10), old.ttl}
		}
	case "Del":
		cachetest.Must(m.Del(s.Key, s.Other))
		delete(m.entries, s.Key)
		delete(m.entries, s.Other)
	case "Rename":
		if require.Equal(t, exists, m.Rename(s.Key, s.Other) == nil); exists {
			delete(m.entries, s.Key)
			m.entries[s.Other] = old
		}
	case "Copy":
		if require.Equal(t, s.Key != s.Other, errOf(m.Copy(s.Key, s.Other, true)) == nil); exists {
			m.entries[s.Other] = old
		}
	case "Expire":
		require.Equal(t, exists, cachetest.Must(m.Expire(s.Key, ttl)))
		if delete(m.entries, s.Key); exists && ttl > 0 {
			m.entries[s.Key] = modelEntry{old.value, ttl}
		}
	case "Persist":
		if require.Equal(t, old.ttl > 0, cachetest.Must(m.Persist(s.Key))); exists {
			m.entries[s.Key] = modelEntry{old.value, 0}
		}
	case "MSet":
		require.NoError(t, m.MSet(map[string]string{s.Key: s.Value, s.Other: s.Value}))
		m.entries[s.Key], m.entries[s.Other] = modelEntry{s.Value, 0}, modelEntry{s.Value, 0}
	case "wait":
		m.wait(ttl)
	}
}

func (m model) wait(d time.Duration) {
	m.clock.Advance(d)
	for key, e := range m.entries {
		if e.ttl > d {
			m.entries[key] = modelEntry{e.value, e.ttl - d}
		} else if e.ttl > 0 {
			delete(m.entries, key)
		}
	}
}

func TestCommandsAgreeWithAPlainMap(t *testing.T) {
	keys := rapid.SampledFrom([]string{"k", "p", "", strings.Repeat("long", 3000)})
	values := rapid.SampledFrom([]string{"", "7", "-3", "a\x00b", strings.Repeat("m", 127), strings.Repeat("l", 70_000)})
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) modelStep {
		return modelStep{
			rapid.SampledFrom(modelCommands).Draw(t, "command"), keys.Draw(t, "key"), keys.Draw(t, "other"),
			values.Draw(t, "value"), rapid.IntRange(0, 4).Draw(t, "n"),
		}
	}), 100, 100)
	for seed := range 50 {
		rule(t, "seed "+strconv.Itoa(seed), func(t *testing.T, f fixture) {
			m := model{f, map[string]modelEntry{"k": {"hello", time.Minute}, "p": {"10", 0}}}
			for _, step := range steps.Example(seed) {
				m.apply(t, step)
				for key, e := range m.entries {
					f.holds(key, e.value, e.ttl)
				}
				// Scan, unlike Keys, leaves expired keys in place for the next command to meet.
				assert.ElementsMatch(t, slices.Collect(maps.Keys(m.entries)), scanned(f, types.ScanArgs{}))
			}
		})
	}
}
