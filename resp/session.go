package resp

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
)

// redisVersion is the Redis whose behaviour the server has. Clients choose their commands by it.
const redisVersion = "7.2.0"

const sessionFlags = command.NoScript | command.Fast | command.NoAuth | command.AllowBusy

var sessionCommands = []command.Command{
	{Name: "hello", Arity: -1, Flags: sessionFlags, Run: onConn((*conn).hello)},
	{Name: "auth", Arity: -2, Flags: sessionFlags, Run: onConn((*conn).auth)},
	{Name: "reset", Arity: 1, Flags: sessionFlags, Run: onConn((*conn).reset)},
	{Name: "quit", Arity: -1, Flags: sessionFlags, Run: onConn((*conn).quit)},
}

const (
	errWrongPass  command.Error = "WRONGPASS invalid username-password pair or user is disabled."
	errClientName command.Error = "ERR Client names cannot contain spaces, newlines or special characters."
	errHelloAuth  command.Error = "NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
		"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time"
	errNoPassword command.Error = "ERR AUTH <password> called without any password configured for the default user. " +
		"Are you sure your configuration is correct?"
)

// setPassword changes what AUTH must give from now on. "" is no password.
func (s *Server) setPassword(password string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case password != "":
		s.password.Store(new(strings.Clone(password)))
	case s.exposed:
		return command.Error("ERR an address that is not loopback needs a password")
	default:
		s.password.Store(nil)
	}
	return nil
}

func (c *conn) needsAuth() bool { return !c.authenticated && c.server.password.Load() != nil }

func (c *conn) authenticate(user, given string) error {
	right := true
	if password := c.server.password.Load(); password != nil {
		// Digests have one length, so the comparison does not tell the password's.
		a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(*password))
		right = subtle.ConstantTimeCompare(a[:], b[:]) == 1
	}
	if !right || user != "default" {
		return errWrongPass
	}
	c.authenticated = true
	return nil
}

func (c *conn) auth(args []string) error {
	c.call.Reply.OK()
	switch {
	case len(args) > 3:
		return command.ErrSyntax
	case len(args) == 3:
		return c.authenticate(args[1], args[2])
	case c.server.password.Load() == nil:
		return errNoPassword
	}
	return c.authenticate("default", args[1])
}

// isPlainWord reports whether s has only printable ASCII and no space, as a field of CLIENT LIST must.
func isPlainWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '!' || r > '~' })
}

func (c *conn) setName(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.name = strings.Clone(name)
}

func (c *conn) hello(args []string) error {
	resp3 := c.call.Reply.RESP3
	if len(args) > 1 {
		version, err := num.ParseInt(args[1])
		if err != nil {
			return command.Error("ERR Protocol version is not an integer or out of range")
		}
		if version != 2 && version != 3 {
			return command.Error("NOPROTO unsupported protocol version")
		}
		resp3 = version == 3
	}
	credentials, name, err := helloOptions(args[min(2, len(args)):])
	if err == nil && credentials != nil {
		err = c.authenticate(credentials[0], credentials[1])
	}
	if err != nil {
		return err
	}
	if c.needsAuth() {
		return errHelloAuth
	}
	if name != nil {
		c.setName(*name)
	}
	c.setRESP3(resp3)
	c.greet()
	return nil
}

func helloOptions(rest []string) (credentials []string, name *string, err error) {
	for len(rest) > 0 {
		switch {
		case strings.EqualFold(rest[0], "auth") && len(rest) > 2:
			credentials, rest = rest[1:3], rest[3:]
		case strings.EqualFold(rest[0], "setname") && len(rest) > 1:
			if name, rest = &rest[1], rest[2:]; !isPlainWord(*name) {
				return nil, nil, errClientName
			}
		default:
			return nil, nil, command.Error("ERR Syntax error in HELLO option '" + rest[0] + "'")
		}
	}
	return credentials, name, nil
}

func (c *conn) greet() {
	r, protocol := &c.call.Reply, int64(2)
	if r.RESP3 {
		protocol = 3
	}
	r.Map(7)
	r.Bulks("server", "redis", "version", redisVersion, "proto")
	r.Int(protocol)
	r.Bulk("id")
	r.Int(c.id)
	r.Bulks("mode", "standalone", "role", "master", "modules")
	r.Array(0)
}

func (c *conn) reset([]string) error {
	c.endTransaction()
	c.subscriptions.close()
	if c.replies != skipThisReply {
		c.replies = repliesOn
	}
	c.setRESP3(false)
	c.setName("")
	c.resetClient()
	c.call.DB, c.authenticated = c.server.cache.Commands, c.server.password.Load() == nil
	c.call.Reply.Simple("RESET")
	return nil
}

func (c *conn) quit([]string) error {
	c.quitting = true
	c.call.Reply.OK()
	return nil
}
