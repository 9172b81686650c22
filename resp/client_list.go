package resp

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/pubsub"
)

// A flag is a name that a reply has if on is true.
type flag struct {
	name string
	on   bool
}

func raised(flags []flag) (names []string) {
	for _, f := range flags {
		if f.on {
			names = append(names, f.name)
		}
	}
	return names
}

// address has the form host:port whatever the network, since clients parse it.
func address(addr net.Addr) string {
	text := fmt.Sprint(addr)
	if !strings.Contains(text, ":") {
		text += ":0"
	}
	return text
}

func (c *conn) idle() time.Duration { return c.server.uptime() - time.Duration(c.lastActive.Load()) }

// describe appends the client's line of CLIENT LIST. Any goroutine may call it.
func (c *conn) describe(line []byte) []byte {
	c.mu.Lock()
	name, labels := c.name, c.labels
	c.mu.Unlock()
	protocol, idle := 2, c.idle()
	c.out.mu.Lock()
	if c.out.pushes.RESP3 {
		protocol = 3
	}
	if c.out.holding {
		idle = 0
	}
	c.out.mu.Unlock()
	last := "NULL"
	if cmd := c.lastCommand.Load(); cmd != nil {
		last = cmd.Name
	}
	tracking, queued, subs := c.trackingState(), c.queued.Load(), &c.subscriptions
	flags := strings.Join(raised([]flag{
		{"P", subs.active()}, {"x", queued >= 0}, {"b", c.wait.blocked.Load()}, {"t", tracking.on}, {"R", tracking.broken},
		{"B", tracking.broadcast}, {"e", labels.noEvict}, {"T", labels.noTouch},
	}), "")
	return fmt.Appendf(line, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d "+
		"omem=%d cmd=%s user=default redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		c.id, address(c.socket.RemoteAddr()), address(c.socket.LocalAddr()), name, time.Since(c.created)/time.Second, idle/time.Second,
		cmp.Or(flags, "N"), c.db.Load(), subs.count(pubsub.Channel), subs.count(pubsub.Pattern), subs.count(pubsub.Shard), queued,
		c.out.backlog.Load(), last, tracking.redirectID, protocol, labels.library, labels.version)
}

func (c *conn) clientInfo([]string) error {
	c.call.Reply.Verbatim(string(c.describe(nil)))
	return nil
}

func (c *conn) clientList(args []string) error {
	var clients []*conn
	switch {
	case len(args) == 2:
		clients = c.server.clients()
	case len(args) == 4 && strings.EqualFold(args[2], "type"):
		matches, err := ofType(args[3])
		if err != nil {
			return err
		}
		clients = c.server.clientsThat(matches)
	case len(args) > 3 && strings.EqualFold(args[2], "id"):
		ids := map[int64]bool{}
		for _, arg := range args[3:] {
			id, err := num.ParseInt(arg)
			if err != nil {
				return command.Error("ERR Invalid client ID")
			}
			ids[id] = true
		}
		clients = c.server.clientsThat(func(other *conn) bool { return ids[other.id] })
	default:
		return command.ErrSyntax
	}
	var text []byte
	for _, other := range clients {
		text = other.describe(text)
	}
	c.call.Reply.Verbatim(string(text))
	return nil
}

type clientFilter func(*conn) bool

func (s *Server) clientsThat(matches clientFilter) []*conn {
	return slices.DeleteFunc(s.clients(), func(c *conn) bool { return !matches(c) })
}

func ofType(name string) (clientFilter, error) {
	switch strings.ToLower(name) {
	case "normal":
		return func(c *conn) bool { return !c.subscriptions.active() }, nil
	case "pubsub":
		return func(c *conn) bool { return c.subscriptions.active() }, nil
	case "master", "replica", "slave":
		return func(*conn) bool { return false }, nil
	}
	return nil, command.Error("ERR Unknown client type '" + name + "'")
}

func (c *conn) clientKill(args []string) error {
	options, byAddress := args[2:], len(args) == 3
	if byAddress {
		options = []string{"addr", args[2], "skipme", "no"}
	}
	filters := map[string]clientFilter{"skipme": func(other *conn) bool { return other != c }}
	for pair := range slices.Chunk(options, 2) {
		if len(pair) < 2 {
			return command.ErrSyntax
		}
		var err error
		option := strings.ToLower(pair[0])
		if filters[option], err = c.killFilter(option, pair[1]); err != nil {
			return err
		}
	}
	victims := c.server.clients()
	for _, matches := range filters {
		victims = slices.DeleteFunc(victims, func(other *conn) bool { return !matches(other) })
	}
	for _, other := range victims {
		if other == c {
			c.quitting = true
		} else {
			other.kill()
		}
	}
	switch {
	case !byAddress:
		c.call.Reply.Int(int64(len(victims)))
	case len(victims) == 0:
		return command.Error("ERR No such client")
	default:
		c.call.Reply.OK()
	}
	return nil
}

func (c *conn) killFilter(option, value string) (clientFilter, error) {
	switch option {
	case "id":
		id, err := num.ParseInt(value)
		if err != nil || id < 1 {
			return nil, command.Error("ERR client-id should be greater than 0")
		}
		return func(other *conn) bool { return other.id == id }, nil
	case "type":
		return ofType(value)
	case "addr":
		return func(other *conn) bool { return address(other.socket.RemoteAddr()) == value }, nil
	case "laddr":
		return func(other *conn) bool { return address(other.socket.LocalAddr()) == value }, nil
	case "user":
		if value != "default" {
			return nil, command.Error("ERR No such user '" + value + "'")
		}
		return func(*conn) bool { return true }, nil
	case "skipme":
		if skip := strings.EqualFold(value, "yes"); skip || strings.EqualFold(value, "no") {
			return func(other *conn) bool { return other != c || !skip }, nil
		}
	}
	return nil, command.ErrSyntax
}
