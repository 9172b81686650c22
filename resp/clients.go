package resp

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/seawall/seawall/internal/command"
)

func (s *Server) serve(socket net.Conn, exposed bool) {
	c := newConn(s, socket, exposed || isExposed(socket.RemoteAddr()))
	if err := s.register(c); err != nil {
		s.stats.rejectedConnections.Add(1)
		_ = socket.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = fmt.Fprintf(socket, "-%v\r\n", err) // it is closed whether or not it hears why
		c.kill()
		return
	}
	defer s.unregister(c)
	c.serve()
}

const (
	errShuttingDown command.Error = "ERR the server is closing"
	errMaxClients   command.Error = "ERR max number of clients reached"
	errDenied       command.Error = "DENIED the server has no password, so it accepts connections only from the loopback interface"
)

func (s *Server) register(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.password.Load() == nil
	switch {
	case s.closed():
		return errShuttingDown
	case c.exposed && open:
		return errDenied
	case int64(len(s.conns)) >= s.limits.clients.Load():
		return errMaxClients
	}
	s.lastID++
	c.id, c.authenticated = s.lastID, open
	s.conns[c.id], s.exposed = c, s.exposed || c.exposed
	s.stats.connections.Add(1)
	return nil
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
}

// clients returns the live connections in the order of their ids.
func (s *Server) clients() []*conn {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.conns))
	s.mu.Unlock()
	all = slices.DeleteFunc(all, (*conn).killed)
	slices.SortFunc(all, func(a, b *conn) int { return cmp.Compare(a.id, b.id) })
	return all
}

// client returns the live connection with this id, or nil.
func (s *Server) client(id int64) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[id]; c != nil && !c.killed() {
		return c
	}
	return nil
}

// closeIdleClients applies the setting timeout until the server closes. Those that wait for something are not idle.
func (s *Server) closeIdleClients() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-ticker.C:
		}
		timeout := time.Duration(s.config.idleSeconds.Load()) * time.Second
		for _, c := range s.clients() {
			c.out.mu.Lock()
			busy := c.out.holding || c.out.writing
			c.out.mu.Unlock()
			if timeout > 0 && !busy && !c.wait.blocked.Load() && !c.subscriptions.active() && c.idle() > timeout {
				c.kill()
			}
		}
	}
}
