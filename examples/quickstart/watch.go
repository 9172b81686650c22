package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/monitor"
)

const (
	// watchTTL is short enough for the users that nobody asks for to expire between two scenarios.
	watchTTL = 10 * time.Second
	calm     = watchTTL + 2*time.Second

	floodTime = 15 * time.Second
	regulars  = 50 // the users that the ordinary traffic asks for
)

// listen takes a port on loopback, or any free one if it cannot have that.
func listen(port int) (net.Listener, error) {
	if port < 0 || port > 65535 {
		return nil, fmt.Errorf("-port must be from 0 to 65535, not %d", port)
	}
	if l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
		return l, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

// watch serves the status page of one cache, and sends the scenarios at that cache in turn until ctx ends.
func watch(ctx context.Context, out io.Writer, db *database, port int) error {
	l, err := listen(port)
	if err != nil {
		return err
	}
	defer l.Close()
	users, err := newSeawall(ctx, db, expire.System{}, watchTTL)
	if err != nil {
		return err
	}
	defer users.Close()

	server := &http.Server{Handler: monitor.Handler(users.cache), ReadHeaderTimeout: 10 * time.Second}
	fmt.Fprintf(out, "The status page is at http://%s/ until you press Ctrl-C.\n\n", l.Addr())

	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { server.Close() })
	group.Go(func() error {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error { return browse(ctx, users) })
	group.Go(func() error { return trouble(ctx, out, db, users) })
	return group.Wait()
}

// browse is the ordinary traffic. One key gets far more than its share of it, and one list is far too long.
func browse(ctx context.Context, users *seawallCache) error {
	c := users.cache
	if _, err := c.LPush("visits:log", slices.Repeat([]string{"GET /users/42"}, 150_000)...); err != nil {
		return err
	}
	for i, page := range []string{"home", "about", "prices", "help", "news", "terms", "jobs", "contact"} {
		if err := c.Set("page:"+page, strings.Repeat("<p>Welcome</p>", 40_000/(i+1)/(i+1)), 0); err != nil {
			return err
		}
	}
	for pause(ctx, 20*time.Millisecond) {
		for range 20 {
			id := 1 + rand.Int64N(1+rand.Int64N(regulars))
			answersRightly(ctx, users, id)
			name := strconv.FormatInt(id, 10)
			_, hotErr := c.Get("page:home")
			sessionErr := c.Set("session:"+strconv.FormatUint(rand.Uint64(), 36), name, time.Duration(id)*time.Second)
			if err := errors.Join(hotErr, sessionErr); err != nil {
				return err
			}
		}
	}
	return nil
}

// trouble plays the scenarios over and over, with a calm after each.
func trouble(ctx context.Context, out io.Writer, db *database, users *seawallCache) error {
	endlessFlood := flood
	endlessFlood.rounds = 1
	endlessFlood.id = func(_, _ int64) int64 { return numUsers + 1 + rand.Int64N(1<<50) }

	plays := []struct {
		title string
		play  func() error
	}{
		{flood.title, func() error {
			for began := time.Now(); time.Since(began) < floodTime && pause(ctx, 100*time.Millisecond); {
				endlessFlood.send(ctx, db, users)
			}
			return nil
		}},
		{massExpiry.title, func() error {
			massExpiry.send(ctx, db, users)
			return nil
		}},
		{outage.title, func() error {
			return db.whileDown(context.WithoutCancel(ctx), func() { outage.send(ctx, db, users) })
		}},
		{stampede.title, func() error {
			for range 10 {
				if err := users.Invalidate(ctx, stampede.id(0, 0)); err != nil {
					return err
				}
				stampede.send(ctx, db, users)
			}
			return nil
		}},
	}
	for i, wait := 0, 4*time.Second; pause(ctx, wait); i, wait = i+1, calm {
		p := plays[i%len(plays)]
		fmt.Fprintln(out, time.Now().Format(time.TimeOnly), p.title)
		if err := p.play(); err != nil {
			return err
		}
	}
	return nil
}

// pause waits for d, and reports whether to go on.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
