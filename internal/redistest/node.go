package redistest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// node is one server process.
type node struct {
	t       testing.TB
	program string
	dir     string
	port    int // the next one is its Cluster bus
	addr    string

	flags   []string
	process *os.Process
	exited  chan struct{}
	admin   *Client // nil while the server is down
}

// newNodes gives each node a directory and ports, and starts none.
func (e Engine) newNodes(t testing.TB, count int) []*node {
	nodes := make([]*node, count)
	for i := range nodes {
		n := &node{t: t, program: e.program, dir: t.TempDir(), port: claimPorts(t)}
		n.addr = address(n.port)
		t.Cleanup(n.kill)
		nodes[i] = n
	}
	return nodes
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// claimPorts returns the first of two ports that stay the test's own even while their server is down. They lie below
// those the system hands out, and other tests keep off them because this one holds the UDP port of the same number.
func claimPorts(t testing.TB) int {
	var err error
	for range 100 {
		port := 20_000 + 2*rand.IntN(6_000)
		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp", address(port)); err != nil {
			continue
		}
		if err = errors.Join(checkFree(port), checkFree(port+1)); err == nil {
			t.Cleanup(func() { claim.Close() })
			return port
		}
		claim.Close()
	}
	t.Fatalf("no free port: %v", err)
	return 0
}

// checkFree fails if a program other than a test has the port.
func checkFree(port int) error {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func (n *node) path(name string) string { return filepath.Join(n.dir, name) }

// configure adds lines to the settings that every server has.
func (n *node) configure(lines ...string) {
	common := fmt.Sprintf("bind %s\nport %d\ndir %q\n", loopback, n.port, n.dir)
	require.NoError(n.t, os.WriteFile(n.path("server.conf"), []byte(common+strings.Join(lines, "\n")+"\n"), 0o600))
}

// configureData is configure for a server that holds data.
func (n *node) configureData(lines ...string) {
	n.configure(append(lines, `save ""`, "repl-diskless-sync-delay 0", "repl-diskless-load swapdb")...)
}

// startAll starts the nodes at once, and waits until they all listen.
func startAll(nodes ...*node) {
	for _, n := range nodes {
		n.spawn()
	}
	for _, n := range nodes {
		n.awaitListening()
	}
}

func (n *node) spawn() {
	log, err := os.Create(n.path("log"))
	require.NoError(n.t, err)
	defer log.Close()
	server := exec.Command(n.program, append([]string{n.path("server.conf")}, n.flags...)...)
	server.Stdout, server.Stderr, server.SysProcAttr = log, log, childAttributes()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // the child dies with the thread that started it
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- server.Start()
		_ = server.Wait()
	}()
	require.NoError(n.t, <-started)
	n.process, n.exited = server.Process, exited
}

// awaitListening takes the server's own word that it listens, so that a test never talks to a stranger on that port.
func (n *node) awaitListening() {
	await("the server to listen", []*node{n}, func(n *node) bool {
		select {
		case <-n.exited:
			n.t.Fatalf("%s did not start:\n%s", n.program, n.log())
		default:
		}
		log := n.log()
		return strings.Contains(log, "Ready to accept connections") || strings.Contains(log, "+monitor")
	})
	n.admin = Dial(n.t, n.addr, 2)
}

func (n *node) log() string {
	log, err := os.ReadFile(n.path("log"))
	require.NoError(n.t, err)
	return string(log)
}

func (n *node) kill() {
	if n.process != nil {
		_ = n.process.Kill() // fails only if it has ended already
		<-n.exited
	}
	n.process, n.admin = nil, nil
}

// do runs a command that must succeed.
func (n *node) do(args ...string) Value {
	reply := n.pipeline(args)[0]
	require.NotEqual(n.t, Error, reply.Kind, "%q on %s: %s", args, n.addr, reply.Text)
	return reply
}

// pipeline connects again if it must, since Sentinel disconnects the clients of a server that it reconfigures.
func (n *node) pipeline(commands ...[]string) []Value {
	for range 3 {
		if replies, err := n.admin.exchange(commands); err == nil {
			return replies
		}
		n.admin = Dial(n.t, n.addr, 2)
	}
	return n.admin.Pipeline(commands...)
}

// await waits until the condition has held for each of the nodes in turn.
func await(what string, nodes []*node, condition func(*node) bool) {
	for _, n := range nodes {
		for deadline := time.Now().Add(patience); !condition(n); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				n.t.Fatalf("%s waited in vain for %s:\n%s", n.addr, what, n.log())
			}
		}
	}
}
