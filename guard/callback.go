package guard

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// shield runs a user's function, and logs and returns its panic.
func (l *Loader[K, V]) shield(function string, run func()) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = crashError(function, recovered)
			l.store.Logger().Error("seawall: a loader's function panicked", "loader", l.config.Name, "error", err)
		}
	}()
	run()
	return nil
}

// crashError describes a user's function that did not return, given what recover said. It must be called from the
// deferred function, where the stack still shows the cause. It wraps nothing: a panic is never a not-found.
func crashError(function string, recovered any) error {
	if recovered == nil {
		return fmt.Errorf("seawall: %s called runtime.Goexit\n\n%s", function, debug.Stack())
	}
	return fmt.Errorf("seawall: %s panicked: %v\n\n%s", function, recovered, debug.Stack())
}

func (c *call[K, V]) noteworthy() bool {
	l := c.loader
	return l.config.OnError != nil && c.err != nil && !errors.Is(c.err, errAbandoned) && !l.closed.Load()
}

// announce tells OnError of a call that has ended, if it failed.
func (c *call[K, V]) announce() {
	if !c.noteworthy() {
		return
	}
	for f := range c.flights {
		_ = c.loader.shield("OnError", func() { c.loader.config.OnError(f.key, c.err) }) // there is no one else to tell
	}
}

// announceApart is announce for a goroutine on which other calls are waiting to end.
func (l *Loader[K, V]) announceApart(c *call[K, V]) {
	if c.noteworthy() {
		l.store.Work().Go(&l.announcers, c.announce)
	}
}
