//go:build unix

package resp

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

const twinCount = 4

// A step is a pipeline from one client, as peer.send takes it, or else "close", or "expire DB KEY". @N is client N's id.
type step struct {
	client   int
	commands string
}

// In a template, {a|b} is a choice, K a key, C a channel, D a database and @ a client. A script has ~ for a space.
var (
	trackingTemplates = []string{
		"client tracking on{| optin| optout| bcast| bcast prefix a| bcast prefix b prefix c}{|| noloop}{|| redirect @}",
		"client tracking on{| noloop}", "client caching {yes|no}", "client caching {yes|no}; get K",
		"client {trackinginfo|getredir|tracking off}", "hello 3", "subscribe __redis__:invalidate",
	}
	sessionTemplates = []string{
		"hello {2|3|3}", "{reset|close|close|quit|ping}", "client reply {on|on|off|skip}", "client kill id @{| skipme no}",
		"client unblock @{| error}", "client {setname x|getname}", "select D", "{swapdb 0 1|flushdb|flushall}", "{nonsense|get}",
	}
	channelTemplates = []string{
		"{|s}subscribe C{| C}", "psubscribe {x*|__key*}", "psubscribe __keyevent*", "{|p|s}unsubscribe", "{|s}unsubscribe C",
		"{|s}publish C m", "pubsub {numpat|numsub x y|shardnumsub x y}",
	}
	multiTemplates = []string{"multi", "exec", "exec", "{discard|unwatch}", "watch K{| K}", "watch K"}
	blockTemplates = []string{
		"{blpop|brpop|bzpopmin} K{| K} 0", "blmove K K left right 0", "blmpop 0 2 K K left count 2", "bzmpop 0 1 K max",
		"xread block 0 streams K {$|0}", "xreadgroup group g {u|v} block 0 streams K >",
		"rpush K 1{| 2}", "zadd K 1 m{| 2 n}", "xadd K 1-* f v", "{xack K g 1-0|xdel K 1-0|xtrim K maxlen 0|xautoclaim K g w 0 0|xreadgroup group g u streams K 0}",
		"xgroup {delconsumer K g u|createconsumer K g u|setid K g 0|create K g 0 mkstream|create K g $ mkstream|destroy K g}",
	}
	dataTemplates = []string{
		"{get|exists|type|llen|zcard|xlen|strlen|scard} K", "exists K K", "mget K K", "set K 1", "{del|incr|lpop|zpopmin|persist|getdel} K",
		"mset K 1 K 2", "{rename|renamenx|copy|rpoplpush} K K", "move K D", "copy K K db D replace", "{rpush|sadd|srem} K 1", "hset K f v",
		"pexpire K {0|9999999}", "sunionstore K K",
		"eval return~redis.call('{get|exists|del|incr|lpop}',KEYS[1]) 1 K",
		"eval redis.call('rpush',KEYS[1],1)~return~redis.call('llen',KEYS[2]) 2 K K",
	}
	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	variable    = regexp.MustCompile(`\b[KCD]\b|@`)
)

// randomSteps leaves some features out of each run, so that the others meet more often.
func randomSteps(seed uint64, n int) (steps []step) {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	templates := append([]string(nil), dataTemplates...)
	for _, group := range [][]string{trackingTemplates, sessionTemplates, channelTemplates, multiTemplates, blockTemplates} {
		for range r.IntN(3) {
			templates = append(templates, group...)
		}
	}
	fill := func(template string) string {
		text := placeholder.ReplaceAllStringFunc(template, func(s string) string { return pick(strings.Split(s[1:len(s)-1], "|")...) })
		return variable.ReplaceAllStringFunc(text, func(s string) string {
			return map[string]string{"K": pick("a", "a", "b", "c"), "C": pick("x", "y"), "D": pick("0", "1"), "@": "@" + strconv.Itoa(r.IntN(twinCount))}[s]
		})
	}
	command := func() string { return fill(pick(templates...)) }
	steps = append(steps, step{0, fill("config set notify-keyspace-events {KEA|KEAn|KEAnm|Eg$x|Kltz}")})
	for client := range twinCount {
		steps = append(steps, step{client, pick("hello 3", "hello 3", "ping")})
		if r.IntN(2) == 0 {
			steps = append(steps, step{client, fill(trackingTemplates[0])})
		}
	}
	for range n {
		client := r.IntN(twinCount)
		switch r.IntN(16) {
		case 0, 1:
			for _, commands := range []string{"multi", command(), command(), command(), "exec"} {
				steps = append(steps, step{client, commands})
			}
		case 2:
			steps = append(steps, step{client, fill("expire D K")})
		case 3:
			steps = append(steps, step{client, fill(pick(dataTemplates...) + "; " + pick(dataTemplates...) + "; " + pick(dataTemplates...))})
		default:
			steps = append(steps, step{client, command()})
		}
	}
	return steps
}

func (s step) request(idOf func(client int) int64) (request string) {
	for command := range strings.SplitSeq(s.commands, "; ") {
		args := strings.Fields(command)
		for i, arg := range args {
			if args[i] = strings.ReplaceAll(arg, "~", " "); arg[0] == '@' {
				args[i] = strconv.FormatInt(idOf(int(arg[1]-'0')), 10)
			}
		}
		request += encode(args...)
	}
	return request
}
