package main

import (
	"errors"
	"net"
	"sync/atomic"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/resp"
)

// embedded stands in for Redis on loopback. It keeps its port and its data while it is down.
type embedded struct {
	cache    *seawall.Cache
	listener net.Listener
	server   atomic.Pointer[resp.Server]
}

func startEmbedded() (_ *embedded, err error) {
	e := &embedded{}
	if e.cache, err = seawall.Open(seawall.Options{}); err != nil {
		return nil, err
	}
	if err = e.up(); err == nil {
		e.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, errors.Join(err, e.cache.Close())
	}
	go func() {
		for {
			conn, err := e.listener.Accept()
			if err != nil {
				return
			}
			go e.server.Load().ServeConn(conn) // a closed server hangs up
		}
	}()
	return e, nil
}

func (e *embedded) url() string { return "redis://" + e.listener.Addr().String() }

func (e *embedded) up() error {
	server, err := resp.New(e.cache, resp.Options{})
	if err == nil {
		e.server.Store(server)
	}
	return err
}

func (e *embedded) down() error { return e.server.Load().Close() }

func (e *embedded) close() {
	e.listener.Close()
	e.cache.Close()
}
