package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/resp"
)

const passwordVariable = "SEAWALL_PASSWORD"

const serveHelp = `Serves a cache to Redis clients, and prints "listening on ADDRESS" once it does. On SIGTERM or SIGINT it closes the
connections, makes the directory durable and exits with 0.

`

type serveSettings struct {
	addr   string
	cache  seawall.Options
	server resp.Options
}

func serveCommand() command {
	return command{"serve", "[FLAGS]", "serve a cache over Redis's protocol", serveHelp, func(flags *flag.FlagSet) func([]string, io.Writer) error {
		var s serveSettings
		flags.StringVar(&s.addr, "addr", "127.0.0.1:6379", "the `address` to listen on; one that is not loopback needs a password, and port 0 is any")
		flags.StringVar(&s.cache.Dir, "dir", "", "the `directory` that keeps the data; without one it is lost at exit")
		flags.TextVar(&s.cache.Persist.Sync, "sync", persist.SyncEverySecond, "`when` the log is forced to the disk: always, everysec or no")
		flags.Func("memory", "the most memory for data, a `size` such as 256mb or 1.5GiB; as in Redis, k, m and g are powers\n"+
			"of 1000, and kb, mb and gb of 1024 (default no limit)", func(text string) (err error) {
			s.cache.MaxMemory, err = parseSize(text)
			return err
		})
		flags.TextVar(&s.cache.Evict, "policy", evict.Volatile, "the eviction `policy`, such as allkeys, allkeys-lru or noeviction")
		flags.StringVar(&s.server.Password, "password", "", "the `password` for AUTH; "+passwordVariable+" gives it without showing it to other users")
		flags.BoolVar(&s.server.AllowScripts, "scripts", false, "allow Lua also on an address that is not loopback")
		return func(args []string, stdout io.Writer) error {
			if len(args) > 0 {
				return exitError{exitUsage, fmt.Errorf("unexpected argument %q; give an address with -addr and a directory with -dir", args[0])}
			}
			s.server.Password = cmp.Or(s.server.Password, os.Getenv(passwordVariable))
			return s.serve(stdout)
		}
	}}
}

// check returns the address to listen on, unless the settings are wrong.
func (s serveSettings) check() (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", s.addr)
	switch {
	case err != nil:
		return nil, fmt.Errorf("-addr must be like 127.0.0.1:6379: %w", err)
	case !addr.IP.IsLoopback() && s.server.Password == "":
		return nil, fmt.Errorf("other machines could reach %q; use 127.0.0.1, or give -password or %s", s.addr, passwordVariable)
	case s.cache.Dir == "" && s.cache.Persist.Sync != persist.SyncEverySecond:
		return nil, errors.New("-sync needs -dir")
	}
	return addr, nil
}

func (s serveSettings) serve(stdout io.Writer) (err error) {
	addr, err := s.check()
	if err != nil {
		return exitError{exitUsage, err}
	}
	listener, err := net.ListenTCP("tcp", addr) // first, so that a port in use leaves the directory alone
	if err != nil {
		return err
	}
	defer listener.Close()
	cache, err := seawall.Open(s.cache)
	if err != nil {
		return explain(s.cache.Dir, err)
	}
	defer func() { err = errors.Join(err, cache.Close()) }()
	server, err := resp.New(cache, s.server)
	if err != nil {
		return err
	}
	stopping, restore := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer restore()
	context.AfterFunc(stopping, func() {
		restore() // a second signal ends the process at once
		_ = server.Close()
	})
	fmt.Fprintln(stdout, "listening on", listener.Addr())
	return server.Serve(listener)
}
