package seawalltest

import (
	"errors"
	"slices"
	"strings"
	"sync"
)

// Fail makes the server answer these commands with an error instead of running them, until [Cache.Recover]. With no
// commands it fails them all. A name is like "get", "client" or "client list", in any case. The message gets the code
// ERR unless it begins with one, as "LOADING try later" does. The cache's own methods, and calls from scripts, still work.
func (c *Cache) Fail(message string, commands ...string) {
	f := &c.network.failures
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(commands) == 0 {
		commands = []string{""}
	}
	for _, name := range commands {
		f.rules = append(f.rules, rule{strings.Fields(name), errors.New(message)})
	}
}

// Drop closes every client's connection, and returns once the server has let go of them. Clients can connect again.
func (c *Cache) Drop() { c.network.drop() }

// Outage is [Cache.Drop], and no client gets through until [Cache.Recover]. The data stays. So does the port, which
// closes each connection at once.
func (c *Cache) Outage() {
	c.network.setDown(true)
	c.Drop()
}

// Recover ends an [Cache.Outage] and every [Cache.Fail].
func (c *Cache) Recover() {
	f := &c.network.failures
	f.mu.Lock()
	f.rules = nil
	f.mu.Unlock()
	c.network.setDown(false)
}

type failures struct {
	mu    sync.RWMutex
	rules []rule
}

// A rule fails the commands that begin with its words.
type rule struct {
	words []string
	err   error
}

// find returns the error of the latest rule for a command, or nil.
func (f *failures) find(args []string) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, r := range slices.Backward(f.rules) {
		if len(args) >= len(r.words) && slices.EqualFunc(r.words, args[:len(r.words)], strings.EqualFold) {
			return r.err
		}
	}
	return nil
}

func (n *network) intercept(args []string) error {
	if err := n.failures.find(args); err != nil || n.options.Intercept == nil {
		return err
	}
	return n.options.Intercept(args)
}
