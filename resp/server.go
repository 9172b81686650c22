package resp

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/pubsub"
	"github.com/seawall/seawall/internal/scripting"
	"github.com/seawall/seawall/persist/disk"
)

// Server serves one cache to any number of listeners and connections. It is safe for concurrent use.
type Server struct {
	cache    *seawall.Cache
	keys     keyspace.Handle // of database 0
	broker   *pubsub.Broker
	options  Options
	table    *command.Table
	started  time.Time
	limits   limits
	password atomic.Pointer[string] // nil if there is none
	stats    stats
	buffers  command.Buffers
	turns    turns
	syncLog  func() error // nil unless writes wait for the disk
	notifier notifier
	tracker  tracker
	config   config
	saver    saver
	info     infoState
	scripts  *scripting.Engine

	closing chan struct{}
	running sync.WaitGroup // the calls of Serve, and the connections

	mu        sync.Mutex
	detach    func() // from the cache's Close
	listeners map[*net.Listener]struct{}
	conns     map[int64]*conn
	lastID    int64
	exposed   bool // it has served an address that is not loopback
}

// New returns a server for c, which listens nowhere yet. It is closed by Close, or when c is.
func New(c *seawall.Cache, options Options) (*Server, error) {
	if c == nil {
		return nil, fmt.Errorf("%w: the cache is nil", errs.ErrInvalid)
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	keys := keyspace.Handle(c.Commands)
	broker, err := keys.Broker()
	if err != nil {
		return nil, err
	}
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s := &Server{
		cache: c, keys: keys, broker: broker, options: options, started: time.Now(),
		notifier:  notifier{keys: keys, broker: broker},
		tracker:   tracker{keys: keys, maxKeys: defaultTrackedKeys},
		turns:     make(turns, keyspace.Databases*keys.Shards()),
		scripts:   scripting.New(keys, scripting.Options{Timeout: options.ScriptTimeout}),
		closing:   make(chan struct{}),
		listeners: map[*net.Listener]struct{}{},
		conns:     map[int64]*conn{},
	}
	s.limits.set(options)
	var id [20]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	s.info.runID = hex.EncodeToString(id[:])
	s.info.atReset.Store(new(keyspace.Stats))
	s.saver.dir, _ = keys.Journal().(*disk.Dir)
	if s.saver.dir != nil && s.saver.dir.Waits() {
		s.syncLog = s.saver.dir.WaitAll
	}
	s.saver.nowhere.SavedAt = keys.Store().Clock().Now()
	s.config.settings = sync.OnceValue(func() []*setting { return slices.Concat(s.realSettings(), s.fixedSettings(), echoedSettings()) })
	if err := s.setPassword(options.Password); err != nil {
		return nil, err
	}
	s.table = command.NewTable(slices.Concat(
		sessionCommands,
		multiCommands,
		subscribeCommands,
		clientCommands,
		memoryCommands,
		s.configCommands(),
		s.commandCommands(),
		s.saveCommands(),
		[]command.Command{{Name: "info", Arity: -1, Run: s.replyInfo}},
		s.scripts.Commands(),
	)...)
	s.stats.commands = make([]commandStats, s.table.Len())
	s.scripts.Use(s.table)
	s.scripts.Observe(s.observeScript)

	s.mu.Lock() // the cache may close at once
	defer s.mu.Unlock()
	if s.detach, err = keys.Store().OnClose(s.stop); err != nil {
		return nil, err
	}
	return s, nil
}

// Serve accepts connections until the server is closed, and then returns nil. It closes l. Without a password it
// refuses, with ErrInvalid, a TCP listener whose address is not loopback.
func (s *Server) Serve(l net.Listener) error {
	defer l.Close()
	exposed := isExposed(l.Addr())
	if ok, err := s.addListener(&l, exposed); !ok {
		return err
	}
	defer s.removeListener(&l)
	for pause := time.Duration(0); ; {
		socket, err := l.Accept()
		if err == nil {
			pause = 0
			s.running.Go(func() { s.serve(socket, exposed) })
			continue
		}
		if s.closed() {
			return nil
		}
		if !isTemporary(err) {
			return err
		}
		pause = min(2*pause+5*time.Millisecond, time.Second)
		select {
		case <-time.After(pause):
		case <-s.closing:
		}
	}
}

// isTemporary reports whether Accept may work again, as when the process is out of descriptors.
func isTemporary(err error) bool {
	var cause interface{ Temporary() bool }
	return errors.As(err, &cause) && cause.Temporary()
}

func isExposed(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && !tcp.IP.IsLoopback()
}

func (s *Server) addListener(l *net.Listener, exposed bool) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if exposed && s.password.Load() == nil {
		return false, fmt.Errorf("%w: %v is not a loopback address, so it needs a Password", errs.ErrInvalid, (*l).Addr())
	}
	if s.closed() {
		return false, nil
	}
	s.listeners[l], s.exposed = struct{}{}, s.exposed || exposed
	s.running.Add(1)
	return true, nil
}

func (s *Server) removeListener(l *net.Listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.listeners, l)
	s.running.Done()
}

// ServeConn serves one connection, such as an end of a [net.Pipe], and returns when that has ended. It closes conn.
func (s *Server) ServeConn(conn net.Conn) {
	s.mu.Lock()
	if s.closed() {
		s.mu.Unlock()
		_ = conn.Close()
		return
	}
	s.running.Add(1)
	s.mu.Unlock()
	defer s.running.Done()
	s.serve(conn, false)
}

func (s *Server) closed() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

// Close closes the listeners and the connections, and waits for their goroutines. The cache stays open.
func (s *Server) Close() error {
	s.stop()
	return nil
}

func (s *Server) stop() {
	var listeners []*net.Listener
	s.mu.Lock()
	if !s.closed() {
		close(s.closing)
		s.detach()
		listeners = slices.Collect(maps.Keys(s.listeners))
	}
	s.mu.Unlock()
	for _, l := range listeners {
		_ = (*l).Close() // Serve closes it too
	}
	for _, c := range s.clients() {
		c.kill()
	}
	s.scripts.Close()
	s.running.Wait()
	s.tracker.announcer.Wait()
	s.notifier.set(0)
}
