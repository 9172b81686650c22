package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/command"
)

const (
	loopback         = "127.0.0.1"
	serverProgram    = "redis-server"
	benchmarkProgram = "redis-benchmark"
	redisClients     = 8
	redisPipeline    = 128
)

// A redisServer is the address of a server that this run started.
type redisServer string

func findRedis() error {
	_, server := exec.LookPath(serverProgram)
	_, benchmark := exec.LookPath(benchmarkProgram)
	return errors.Join(server, benchmark)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// startRedis takes the server's own word that it listens, since the rows flush whatever is on that port.
func startRedis(flags ...string) (_ redisServer, stop func(), err error) {
	port, err := freePort()
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "seawall-bench") // where it finds no old dump to load
	if err != nil {
		return "", nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	server := exec.CommandContext(ctx, serverProgram, "--bind", loopback, "--port", port, "--dir", dir, "--save", "", "--latency-tracking", "no",
		"--enable-debug-command", "local")
	server.Args = append(server.Args, flags...)
	server.SysProcAttr = childAttributes()
	stop = func() {
		kill()
		_ = server.Wait() // it was killed
		os.RemoveAll(dir)
	}
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err == nil {
		var last string
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if last = lines.Text(); strings.Contains(last, "Ready to accept connections") {
				go func() { _, _ = io.Copy(io.Discard, out) }()
				return redisServer(net.JoinHostPort(loopback, port)), stop, nil
			}
		}
		err = fmt.Errorf("%s did not start: %s", serverProgram, last)
	}
	stop()
	return "", nil, err
}

// A redisConn sends encoded commands, and reads replies without allocating so that it is not what limits the server.
type redisConn struct {
	net.Conn
	replies *bufio.Reader
	bulk    []byte // the last string read
}

func (s redisServer) dial() (*redisConn, error) {
	conn, err := net.Dial("tcp", string(s))
	return &redisConn{Conn: conn, replies: bufio.NewReaderSize(conn, 1<<16)}, err
}

func encode(commands [][]string) []byte {
	var request command.Reply // a command has the form of a reply
	for _, args := range commands {
		request.Strings(args)
	}
	return request.Buf
}

// exchange sends a request of n commands, and fails if one of them does.
func (c *redisConn) exchange(request []byte, n int) error {
	if _, err := c.Write(request); err != nil {
		return err
	}
	for ; n > 0; n-- {
		line, err := c.replies.ReadSlice('\n')
		if err != nil {
			return err
		}
		switch text := line[1 : len(line)-2]; line[0] {
		case '-':
			return errors.New(string(text))
		case '*':
			length, _ := strconv.Atoi(string(text))
			n += max(0, length)
		case '$':
			if length, _ := strconv.Atoi(string(text)); length >= 0 {
				c.bulk = append(c.bulk[:0], make([]byte, length+2)...)
				if _, err := io.ReadFull(c.replies, c.bulk); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// do runs commands on a connection of their own, and returns the last string in their replies.
func (s redisServer) do(commands ...[]string) (string, error) {
	c, err := s.dial()
	if err != nil {
		return "", err
	}
	defer c.Close()
	err = c.exchange(encode(commands), len(commands))
	return string(c.bulk), err
}

func (s redisServer) send(commands ...[]string) error { return second(s.do(commands...)) }

// usedMemory is read from a new connection once it is the only one, so that buffers add the same every time.
func (s redisServer) usedMemory() (used float64, err error) {
	for range 100 {
		info, err := s.do([]string{"INFO", "clients", "memory"})
		if err != nil {
			return 0, err
		}
		if _, after, _ := strings.Cut(info, "used_memory:"); strings.Contains(info, "connected_clients:1\r") {
			_, err = fmt.Sscan(after, &used)
			return used, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, errors.New("the server has other clients")
}

// benchmark returns turns of redis-benchmark that last about d, and give millions of commands a second. __rand_int__ in
// args is below n. Their size follows the best rate seen: if a stall could shrink it, shorter pipelines would slow Redis.
func (s redisServer) benchmark(args []string, n, pipeline int, d time.Duration) (turn func() (float64, error), err error) {
	const shortest, tick = 20 * time.Millisecond, time.Millisecond // it times in whole ticks
	size := 1
	turn = func() (float64, error) {
		rate, err := s.runBenchmark(args, n, pipeline, size)
		rate = min(rate, float64(size)/tick.Seconds()) // a shorter run says infinity
		size = max(size, int(rate*max(d, shortest).Seconds()))
		return rate / 1e6, err
	}
	for steady := 0; steady < 2 && err == nil; {
		before := size
		if _, err = turn(); size < 2*before {
			steady++
		} else {
			steady = 0
		}
	}
	return turn, err
}

// runBenchmark sends about size commands. Too few to fill the pipelines get shorter ones, which such a slow command
// does not need to keep the server busy.
func (s redisServer) runBenchmark(args []string, n, pipeline, size int) (rate float64, err error) {
	host, port, _ := net.SplitHostPort(string(s))
	clients := min(redisClients, size)
	depth := min(pipeline, size/clients)
	flags := fmt.Sprintf("-h %s -p %s -c %d -P %d -n %d -r %d --csv", host, port, clients, depth, size-size%(clients*depth), n)
	out, err := exec.Command(benchmarkProgram, append(strings.Fields(flags), args...)...).CombinedOutput()
	if err == nil {
		rows := strings.Split(strings.TrimSpace(string(out)), "\n")
		_, figures, _ := strings.Cut(rows[len(rows)-1], `","`)
		figure, _, _ := strings.Cut(figures, `"`)
		rate, err = strconv.ParseFloat(figure, 64)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", benchmarkProgram, err, out)
	}
	return rate, nil
}

// pipelines is for an operation of several commands, which redis-benchmark cannot send. It has as many clients, and
// each sends redisPipeline operations at a time. They take turns among enough pipelines to cover the elements.
func (s redisServer) pipelines(elements int, operation func() [][]string) (steps []step, err error) {
	for range redisClients {
		c, err := s.dial()
		if err != nil {
			return nil, err
		}
		var commands [][]string
		requests, turn := make([][]byte, 1+elements/(redisClients*redisPipeline)), 0
		for i := range requests {
			commands = commands[:0]
			for range redisPipeline {
				commands = append(commands, operation()...)
			}
			requests[i] = encode(commands)
		}
		steps = append(steps, func() tally {
			t := tally{Ops: redisPipeline}
			turn++
			t.check(c.exchange(requests[turn%len(requests)], len(commands)) == nil)
			return t
		})
	}
	return steps, nil
}
