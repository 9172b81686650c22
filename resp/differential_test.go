//go:build unix

package resp

import (
	"bufio"
	"bytes"
	"errors"
	flags "flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/redistest"
)

var (
	firstSeed = flags.Uint64("first", 0, "the first seed of the tests of clients together")
	seedCount = flags.Uint64("seeds", 30, "how many seeds they try")
)

// A twin is one client with a connection to each server, under the same id.
type twin struct {
	id     int64
	ours   *peer
	heard  bytes.Buffer // from ours
	theirs *net.TCPConn
}

// A duel takes both servers through the same steps, and lets each come to rest after every one.
type duel struct {
	rig
	addr   string
	admin  *redistest.Client // of Redis
	keeper *peer             // of ours
	twins  [twinCount]*twin
}

func (d *duel) connect(i int) {
	w := &twin{theirs: cachetest.Must(net.Dial("tcp", d.addr)).(*net.TCPConn)}
	cachetest.Must(io.WriteString(w.theirs, "client id\r\n"))
	w.id = cachetest.Must(redistest.Read(bufio.NewReader(w.theirs))).Int()
	d.mu.Lock()
	d.lastID = w.id - 1
	d.mu.Unlock()
	w.ours, d.twins[i] = d.pipe(), w
	// The buffer's own ReadFrom would not survive a Reset.
	go func() { _, _ = io.Copy(struct{ io.Writer }{&w.heard}, w.ours) }()
	synctest.Wait()
}

func (w *twin) close() {
	_ = w.theirs.SetLinger(0)
	w.theirs.Close()
	w.ours.Close()
}

// arrived returns what Redis has sent, without waiting.
func (w *twin) arrived() (data []byte, closed bool) {
	_ = cachetest.Must(w.theirs.SyscallConn()).Read(func(fd uintptr) bool {
		for buf := make([]byte, 4096); ; {
			n, err := syscall.Read(int(fd), buf)
			if closed = n == 0; n <= 0 && !errors.Is(err, syscall.EINTR) {
				return true
			}
			data = append(data, buf[:max(n, 0)]...)
		}
	})
	return data, closed
}

func (d *duel) take(s step) {
	w, words := d.twins[s.client], strings.Fields(s.commands)
	switch {
	case words[0] == "close":
		w.close()
		d.connect(s.client)
	case words[0] == "expire":
		db, key := words[1], words[2]
		d.admin.Pipeline([]string{"select", db}, []string{"pexpire", key, "2"})
		for len(d.admin.Do("keys", key).Elems) > 0 {
			d.admin.Do("ping")
		}
		d.admin.Do("del", key)
		d.keeper.send("select " + db + "; pexpire " + key + " 2; ping")
		d.keeper.skipTo("+PONG")
		time.Sleep(3 * time.Millisecond)
		d.keeper.check("del "+key, ":0")
	case !d.client(w.id).wait.blocked.Load():
		request := s.request(func(client int) int64 { return d.twins[client].id })
		cachetest.Must(io.WriteString(w.theirs, request))
		w.ours.raw(request)
	}
	synctest.Wait()
	for range 2 { // the second reply comes from a later turn of Redis's loop than the step's
		d.admin.Do("ping")
	}
}

// play returns the first difference, or "".
func (d *duel) play(steps []step) string {
	d.admin.Pipeline([]string{"flushall"}, []string{"config", "set", "notify-keyspace-events", ""})
	synctest.Wait() // for the keeper to take its id
	for i := range d.twins {
		d.connect(i)
	}
	j := judge{early: map[string]bool{}}
	for _, s := range steps {
		j.note(s, d.client(d.twins[s.client].id))
		d.take(s)
		for i, w := range d.twins {
			theirs, closed := w.arrived()
			if difference := j.compare(w.heard.Bytes(), theirs); difference != "" {
				return fmt.Sprintf("client %d: %s\n ours  %q\n Redis %q", i, difference, w.heard.Bytes(), theirs)
			}
			gone := d.client(w.id) == nil
			if w.heard.Reset(); closed != gone && !j.parted {
				return fmt.Sprintf("client %d: only one server closed it", i)
			}
			if closed || gone {
				w.close()
				d.connect(i)
			}
		}
	}
	return ""
}

// leftovers describes anything that the server keeps of clients other than keeper.
func leftovers(keeper *peer) string {
	synctest.Wait()
	keeper.send("info everything")
	info := cachetest.Must(redistest.Read(keeper.reader)).Text
	for _, want := range []string{
		"connected_clients:1", "blocked_clients:0", "tracking_clients:0", "total_blocking_keys:0", "pubsub_channels:0",
		"pubsub_patterns:0", "pubsubshard_channels:0", "tracking_total_keys:0", "tracking_total_items:0", "tracking_total_prefixes:0",
	} {
		if !strings.Contains(info, "\n"+want+"\r") {
			return "INFO lacks " + want
		}
	}
	return ""
}

func TestClientsTogetherMatchRedis(t *testing.T) {
	addr := redistest.Start(t)
	admin := redistest.Dial(t, addr, 2)
	try := func(steps []step) (difference string) {
		var log bytes.Buffer
		inBubble(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(_ *testing.T, r rig) {
			d := duel{rig: r, addr: addr, admin: admin, keeper: r.pipe()}
			difference = d.play(steps)
			for _, w := range d.twins {
				w.close()
			}
			difference += leftovers(d.keeper)
		})
		return difference + log.String()
	}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		steps := randomSteps(seed, 80)
		difference := try(steps)
		if difference == "" {
			continue
		}
		for _, size := range []int{32, 8, 2, 1, 1} {
			for end := len(steps); end > 0; end -= size {
				fewer := slices.Concat(steps[:max(end-size, 0)], steps[end:])
				if found := try(fewer); found != "" {
					steps, difference = fewer, found
				}
			}
		}
		t.Errorf("seed %d: %v\n%s", seed, steps, difference)
	}
}

// Without turns the outcome is unknown, but nothing may panic, hang or stay behind.
func TestClientsTogetherAtOnce(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		var log bytes.Buffer
		inBubble(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(t *testing.T, r rig) {
			steps := randomSteps(seed, 600)
			var clients sync.WaitGroup
			for client := range twinCount {
				clients.Go(func() { rush(r, client, steps) })
			}
			clients.Wait()
			assert.Empty(t, leftovers(r.pipe())+log.String(), "seed %d", seed)
		})
	}
}

// rush sends a client's steps without waiting for replies, and connects again now and then, since it may be blocked.
func rush(r rig, client int, steps []step) {
	connect := func() net.Conn {
		near, far := net.Pipe()
		go r.ServeConn(far)
		go func() { _, _ = io.Copy(io.Discard, near) }()
		return near
	}
	socket := connect()
	for i, s := range steps {
		if s.client != client {
			continue
		}
		_, err := io.WriteString(socket, s.request(func(other int) int64 {
			r.mu.Lock()
			defer r.mu.Unlock()
			return r.lastID - int64(other)
		}))
		if err != nil || s.commands == "close" || i%40 == 0 {
			socket.Close()
			socket = connect()
		}
	}
	socket.Close()
}
