package main

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/command"
	lua "github.com/seawall/seawall/script"
)

// A sweepWay is a way to reach a command, in Seawall if it has a peer and otherwise in Redis.
type sweepWay struct {
	name, peer string
	// start returns nil if the work cannot be done this way.
	start func(r *sweepRig, w sweepWork) (*sweepRunner, error)
}

const (
	protocolWay = "Protocol"
	multiWay    = "Redis MULTI"
	evalWay     = "Redis EVALSHA"
)

var sweepWays = []sweepWay{
	{"Go call", redisName, func(r *sweepRig, w sweepWork) (*sweepRunner, error) { return w.direct(r.plain), nil }},
	{"With the log", redisName, func(r *sweepRig, w sweepWork) (*sweepRunner, error) { return w.direct(r.logged), nil }},
	{"With a limit", redisName, func(r *sweepRig, w sweepWork) (*sweepRunner, error) { return w.direct(r.limited), nil }},
	{"Transaction", multiWay, sweepTransaction},
	{"Lua", evalWay, sweepScript},
	{protocolWay, redisName, func(r *sweepRig, w sweepWork) (*sweepRunner, error) {
		return sweepPipeline(r.served, w.args, sweepClock, func() error { return w.compare(r.served) }), nil
	}},
	{redisName, "", func(_ *sweepRig, w sweepWork) (*sweepRunner, error) {
		if w.redis == nil {
			return nil, nil
		}
		return sweepPipeline(w.redis, w.args, w.redisClock, func() error { return w.compare(w.redis) }), nil
	}},
	{multiWay, "", func(_ *sweepRig, w sweepWork) (*sweepRunner, error) {
		if w.redis == nil || w.flags&command.Blocking != 0 {
			return nil, nil
		}
		return w.wrapped(slices.Concat([][]string{{"MULTI"}}, w.args, [][]string{{"EXEC"}})...), nil
	}},
	{evalWay, "", func(_ *sweepRig, w sweepWork) (*sweepRunner, error) {
		if w.redis == nil || w.flags&command.NoScript != 0 {
			return nil, nil
		}
		source, args := w.script()
		err := w.redis.exchange(encode([][]string{{"SCRIPT", "LOAD", source}}), 1)
		return w.wrapped(append([]string{"EVALSHA", strings.TrimSpace(string(w.redis.bulk)), "0"}, args...)), err
	}},
}

func sweepInProcess(once, check func() error) *sweepRunner {
	return &sweepRunner{check: check, clock: sweepClock, batch: func(n int) func() error {
		return func() error {
			for range n {
				if err := once(); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}

// typed returns the case's Go call, which fails unless its result is that of the protocol.
func (w sweepWork) typed() func(sweepDB) error {
	var want int64
	for _, reply := range w.want {
		want += reply.size
	}
	call := w.call
	return func(c sweepDB) error { return sameSize(call(c), want) }
}

func sameSize(got, want int64) error {
	switch {
	case got == want:
		return nil
	case got < failedSize/2:
		return fmt.Errorf("a call failed, where the protocol gave a result of size %d", want)
	}
	return fmt.Errorf("a result of size %d, where the protocol gave %d", got, want)
}

func (w sweepWork) direct(cache *seawall.Cache) *sweepRunner {
	call := w.typed()
	once := func() error { return call(cache.Commands) }
	return sweepInProcess(once, once)
}

func sweepTransaction(r *sweepRig, w sweepWork) (*sweepRunner, error) {
	if w.flags&command.Blocking != 0 {
		return nil, nil
	}
	call := w.typed()
	body := func(tx *seawall.Tx) error { return call(tx.Commands) }
	once := func() error { return r.plain.Update(w.keys, body) }
	if w.flags&command.WholeKeyspace != 0 {
		once = func() error { return r.plain.UpdateAll(body) }
	}
	return sweepInProcess(once, once), nil
}

// script returns Lua that runs the commands and returns the first one's reply, and its ARGV.
func (w sweepWork) script() (source string, argv []string) {
	var calls []string
	for _, args := range w.args {
		words := []string{strconv.Quote(args[0])}
		for _, arg := range args[1:] {
			argv = append(argv, arg)
			words = append(words, fmt.Sprintf("ARGV[%d]", len(argv)))
		}
		calls = append(calls, "redis.call("+strings.Join(words, ", ")+")")
	}
	return "local reply = " + strings.Join(calls, "; ") + "; return reply", argv
}

func sweepScript(r *sweepRig, w sweepWork) (*sweepRunner, error) {
	if w.flags&command.NoScript != 0 {
		return nil, nil
	}
	source, args := w.script()
	script, err := lua.Compile(source)
	return sweepInProcess(func() error { return second(script.Run(r.plain.Commands, nil, args...)) }, func() error {
		result, err := script.Run(r.plain.Commands, nil, args...)
		if err != nil {
			return err
		}
		var got int64
		switch w.want[0].kind {
		case ':':
			got = asInt(result.Int())
		case '*':
			got = asList(result.List())
		case '$', '+':
			got = asText(result.Text())
		}
		return sameSize(got, w.want[0].size)
	}), err
}

// wrapped is Redis doing the work inside other commands.
func (w sweepWork) wrapped(commands ...[]string) *sweepRunner {
	return sweepPipeline(w.redis, commands, w.redisClock, func() error { return w.redis.exchange(encode(commands), len(commands)) })
}

// sweepPipeline parses no reply while it is timed: it reads until the answer to a closing PING.
func sweepPipeline(conn *redisConn, commands [][]string, clock func() (time.Duration, error), check func() error) *sweepRunner {
	pong, buf := []byte("+PONG\r\n"), make([]byte, 1<<16)
	return &sweepRunner{check: check, clock: clock, batch: func(n int) func() error {
		request := append(bytes.Repeat(encode(commands), n), encode([][]string{{"PING"}})...)
		return func() error {
			_, err := conn.Write(request)
			for got := buf[:0]; err == nil && !bytes.HasSuffix(got, pong); {
				kept := copy(buf, got[max(0, len(got)-len(pong)):])
				var read int
				read, err = conn.Read(buf[kept:])
				got = buf[:kept+read]
			}
			return err
		}
	}}
}

// sweepClock is the CPU time of this process, or elapsed time on a system that does not give that.
func sweepClock() (time.Duration, error) {
	if cpu, _ := processUsage(); cpu > 0 {
		return cpu, nil
	}
	return time.Duration(time.Now().UnixNano()), nil
}

func (w sweepWork) redisClock() (time.Duration, error) {
	if err := w.redis.exchange(encode([][]string{{"INFO", "cpu"}}), 1); err != nil {
		return 0, err
	}
	var system, user float64
	_, err := fmt.Sscanf(string(w.redis.bulk), "# CPU\nused_cpu_sys:%f\nused_cpu_user:%f", &system, &user)
	return time.Duration((system + user) * float64(time.Second)), err
}

// A sweepReply is a reply's first byte, and its number or its length. It is zero for one that varies.
type sweepReply struct {
	kind byte
	size int64
}

// ask runs the commands once, one at a time.
func (w sweepWork) ask(conn *redisConn) (replies []sweepReply, err error) {
	for i, text := range strings.Split(w.commands, "; ") {
		var head []byte
		_, err = conn.Write(encode(w.args[i : i+1]))
		for err == nil && !bytes.HasSuffix(head, []byte("\r\n")) {
			head, err = conn.replies.Peek(len(head) + 1)
		}
		if err != nil {
			return nil, err
		}
		reply := sweepReply{head[0], int64(len(head) - len("+\r\n"))}
		if number, err := strconv.ParseInt(string(head[1:len(head)-2]), 10, 64); err == nil {
			reply.size = number
		}
		if text[0] == '~' {
			reply = sweepReply{}
		}
		if err := conn.exchange(nil, 1); err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

func (w sweepWork) compare(conn *redisConn) error {
	got, err := w.ask(conn)
	if err == nil && !slices.Equal(got, w.want) {
		err = fmt.Errorf("replies %v, where Seawall's first were %v", got, w.want)
	}
	return err
}
