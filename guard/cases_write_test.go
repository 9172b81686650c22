package guard_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func TestWritesBeatRunningLoads(t *testing.T) {
	// Each reads key 0 from a slow source.
	reads := map[string]func(*source, wayLoader) (wait func()){
		"a load": func(_ *source, l wayLoader) func() { return l.begin(func() { l.want(0, 1) }) },
		"a not-found": func(db *source, l wayLoader) func() {
			db.remove(0)
			return l.begin(func() { l.wantError(0, guard.ErrNotFound) })
		},
		"a refresh": func(_ *source, l wayLoader) func() {
			l.want(0, 1)
			pass(50 * time.Second)
			return l.begin(func() { l.want(0, 1) })
		},
	}
	for _, write := range []string{"Invalidate", "Set", "Clear", "Write", "a tag"} {
		for name, read := range reads {
			for when, readDuring := range map[string]bool{"during": true, "after": false} {
				everyWay(t, write+" beats "+name+", read "+when, func(t *testing.T, w way) {
					db, c := newSource(1), openCache(t, seawall.Options{})
					db.slowTo(time.Second)
					l := w.openIn(t, c, config{Load: db.load, NullTTL: time.Hour, Tags: func(int, int) []string { return []string{"all"} }})
					defer read(db, l)()
					db.put(0, 2)
					db.slowTo(0)
					if write == "a tag" {
						require.NoError(t, guard.InvalidateTags(t.Context(), c, "all"))
					} else {
						require.NoError(t, overrulers[write](t.Context(), l.loader))
					}
					if readDuring {
						l.want(0, 2)
					}
					pass(2 * time.Second)
					l.want(0, 2)
				})
			}
		}
	}
}

func TestWriteInvalidatesHoweverItEnds(t *testing.T) {
	for name, end := range map[string]func() error{
		"error":  func() error { return errDown },
		"panic":  func() error { panic(errDown) },
		"Goexit": func() error { runtime.Goexit(); return nil },
	} {
		everyWay(t, name, func(t *testing.T, w way) {
			db := newSource(1)
			l := w.open(t, config{Load: db.load})
			var outcome any
			together(1, func(int) {
				defer func() {
					if recovered := recover(); recovered != nil {
						outcome = recovered
					}
				}()
				outcome = l.Write(t.Context(), 0, func(context.Context) error {
					l.want(0, 1) // a load that starts and lands before the commit
					db.put(0, 2)
					return end()
				})
			})
			if name != "Goexit" {
				assert.Equal(t, errDown, outcome)
			}
			l.want(0, 2)
		})
	}
}

func TestWriteEndsANotFoundAndZeroIsAValue(t *testing.T) {
	everyWay(t, "", func(t *testing.T, w way) {
		db := newSource(0)
		l := w.open(t, config{Load: db.load})
		l.wantError(1, guard.ErrNotFound)
		l.wantError(1, guard.ErrNotFound)
		require.NoError(t, l.Write(t.Context(), 1, func(context.Context) error { db.put(1, 0); return nil }))
		l.want(1, 0)
		l.want(1, 0)
		assert.EqualValues(t, 2, db.loads.Load())
	})
}
