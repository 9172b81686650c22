package redistest

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Proxy is the network between one client and a test's servers, with faults on demand. Give [Proxy.Dial] to the
// client as its Dialer.
type Proxy struct {
	servers []string
	relays  sync.WaitGroup

	mu       sync.Mutex
	changed  sync.Cond // a silence has ended, or a link has been cut
	links    map[*link]struct{}
	trips    map[string]int
	refusing bool
	silence  silence
	drops    []drop
	ended    bool
}

type silence int

const (
	nobody silence = iota
	subscribers
	everybody
)

type drop struct {
	match func(args []string) bool
	done  chan struct{}
}

// NewProxy returns a proxy that reaches these addresses and no others, until the test ends.
func NewProxy(t testing.TB, servers ...string) *Proxy {
	p := &Proxy{servers: servers, links: map[*link]struct{}{}, trips: map[string]int{}}
	p.changed.L = &p.mu
	t.Cleanup(func() {
		p.change(func() { p.ended = true })
		p.Cut()
		p.relays.Wait()
	})
	return p
}

// Dial connects to one of the servers through the proxy.
func (p *Proxy) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if !slices.Contains(p.servers, addr) {
		return nil, fmt.Errorf("%s is not one of the test's servers", addr)
	}
	l, conn, err := p.connect(ctx, addr)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusing || p.ended {
		l.close()
		conn.Close()
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	p.links[l] = struct{}{}
	p.relays.Go(l.relayCommands)
	p.relays.Go(l.relayReplies)
	return conn, nil
}

// Route makes a client's options use the proxy. It suits [Topology.NewClient].
func (p *Proxy) Route(options *redis.UniversalOptions) { options.Dialer = p.Dial }

// Cut closes every open connection. What a silence has held back is lost.
func (p *Proxy) Cut() {
	p.change(func() {
		for l := range p.links {
			l.close()
		}
		clear(p.links)
	})
}

// Refuse closes every open connection and refuses new ones until [Proxy.Heal].
func (p *Proxy) Refuse() {
	p.change(func() { p.refusing = true })
	p.Cut()
}

// Silence keeps connections open and accepts new ones, but passes nothing either way. As on a real network, what
// was sent meanwhile arrives after [Proxy.Heal], unless [Proxy.Cut] comes first.
func (p *Proxy) Silence() { p.change(func() { p.silence = everybody }) }

// SilenceSubscribers is [Proxy.Silence] for each connection from its first attempt to subscribe.
func (p *Proxy) SilenceSubscribers() { p.change(func() { p.silence = subscribers }) }

// DropNextReply lets the server run the next command that matches, with those sent along with it, and then closes
// the connection without the reply. The command's name, args[0], is in lower case. The channel is closed once the
// command has run, and before the client can notice. Each call drops one reply.
func (p *Proxy) DropNextReply(match func(args []string) bool) (dropped <-chan struct{}) {
	done := make(chan struct{})
	p.change(func() { p.drops = append(p.drops, drop{match, done}) })
	return done
}

// Command returns a match for [Proxy.DropNextReply] that accepts the commands with these names.
func Command(names ...string) func(args []string) bool {
	return func(args []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, args[0]) })
	}
}

// Heal ends every fault.
func (p *Proxy) Heal() {
	p.change(func() { p.refusing, p.silence, p.drops = false, nobody, nil })
}

// TakeRoundTrips returns the round trips to each address since the last call. A pipeline counts once, the greeting
// on a new connection counts too, and connections that have subscribed do not count.
func (p *Proxy) TakeRoundTrips() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	trips := maps.Clone(p.trips)
	clear(p.trips)
	return trips
}

func (p *Proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

// admit waits out a silence, and reports whether the link is still open.
func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		_, open := p.links[l]
		if silent := p.silence == everybody || p.silence == subscribers && l.subscribed.Load(); !open || !silent {
			return open
		}
		p.changed.Wait()
	}
}

// takeDrop returns the channel of the first drop that wants this command, or nil.
func (p *Proxy) takeDrop(args []string) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, d := range p.drops {
		if d.match(args) {
			p.drops = slices.Delete(p.drops, i, i+1)
			return d.done
		}
	}
	return nil
}
