package redistest

import (
	"bufio"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const loopback = "127.0.0.1"

// patience is how long a server on a busy machine may take to answer.
const patience = time.Minute

// Client is one connection. A failure to send or receive ends the test.
type Client struct {
	t      testing.TB
	conn   net.Conn
	reader *bufio.Reader
}

// Dial connects to a server until the test ends. The protocol is 2 or 3.
func Dial(t testing.TB, addr string, protocol int) *Client {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	c := &Client{t, conn, bufio.NewReader(conn)}
	if protocol == 3 {
		require.Equal(t, Map, c.Do("HELLO", "3").Kind)
	}
	return c
}

// Do sends a command and returns its reply.
func (c *Client) Do(args ...string) Value { return c.Pipeline(args)[0] }

// Pipeline sends commands at once and returns their replies.
func (c *Client) Pipeline(commands ...[]string) []Value {
	replies, err := c.exchange(commands)
	if err != nil {
		c.t.Fatalf("no reply to %.100q: %v", commands, err)
	}
	return replies
}

func (c *Client) exchange(commands [][]string) ([]Value, error) {
	var request []byte
	for _, args := range commands {
		request = appendCommand(request, args)
	}
	err := c.conn.SetDeadline(time.Now().Add(patience))
	if err == nil {
		_, err = c.conn.Write(request)
	}
	replies := make([]Value, len(commands))
	for i := 0; i < len(replies) && err == nil; i++ {
		replies[i], err = Read(c.reader)
	}
	return replies, err
}

func appendCommand(request []byte, args []string) []byte {
	request = fmt.Appendf(request, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return request
}
