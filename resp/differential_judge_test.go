//go:build unix

package resp

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/redistest"
)

// An output is what a client was sent in one step.
type output struct {
	replies, messages, invalidated []string
}

var (
	version = regexp.MustCompile(`\$\d\r\n7\.2\.\d+`)
	remark  = regexp.MustCompile(`:(keymiss|new)$`)
)

func readOutput(data []byte) (o output) {
	r := bufio.NewReader(bytes.NewReader(version.ReplaceAll(data, []byte("+7.2"))))
	for {
		v, err := redistest.Read(r)
		if err != nil {
			slices.Sort(o.messages)
			slices.Sort(o.invalidated)
			o.invalidated = slices.Compact(o.invalidated)
			return o
		}
		switch words := append(v.Strings(), "", "", ""); {
		case words[0] == "invalidate" || words[1] == "__redis__:invalidate" && words[0] == "message":
			keys := v.Elems[len(v.Elems)-1]
			if keys.Kind == redistest.Null {
				keys.Text = "all"
			}
			o.invalidated = append(o.invalidated, keys.Strings()...)
		case words[0] == "tracking-redir-broken":
			o.invalidated = append(o.invalidated, "broken")
		case slices.Contains(words, "keymiss") || slices.Contains(words, "new") || remark.MatchString(words[2]): // docs/server.md has the differences
		case strings.HasSuffix(words[0], "message"):
			o.messages = append(o.messages, v.String())
		case strings.HasSuffix(words[0], "unsubscribe"): // from all, in any order
			o.replies = append(o.replies, words[0]+words[2])
		default:
			o.replies = append(o.replies, v.String())
		}
	}
}

// A judge compares the outputs of one run, and knows where the servers part on purpose.
type judge struct {
	parted    bool            // only panics, hangs and leftovers count from now on
	untrue    bool            // Redis's invalidations are no longer a guide
	generous  bool            // ours may be more
	early     map[string]bool // keys that only we invalidated, so that Redis's table differs
	atEnd     bool            // this step may read a key after changing it, which only Redis goes on tracking
	published [twinCount]bool // in the open transaction
	tracked   [twinCount]bool
	stopped   [twinCount]bool
	quiet     [twinCount]bool // with BCAST and NOLOOP
}

var (
	partsInMulti = regexp.MustCompile(`ssubscribe|psubscribe .*key|unsubscribe|reset|client (kill|reply)`)
	stops        = regexp.MustCompile(`reset|tracking off`)
)

func (j *judge) note(s step, c *conn) {
	has := func(text string) bool { return strings.Contains(s.commands, text) }
	queued, starts := c.queued.Load() >= 0 || has("multi; "), has("tracking on")
	j.parted = j.parted || queued && (partsInMulti.MatchString(s.commands) || has("subscribe") && c.replies != repliesOn)
	// Redis closes a connection only after a reply.
	j.parted = j.parted || c.replies != repliesOn && (has("quit") || has("skipme"))
	// Redis remembers what a client read before it stopped tracking, and we tell of a transaction's changes at its end.
	j.untrue = j.untrue || has("swapdb") || starts && j.stopped[s.client] || queued && (has("flush") || has("tracking "))
	j.generous = j.generous || has("noloop") || has("xread") || has("xautoclaim") || has("xgroup") || j.tracked[s.client] && (queued || has("eval") || has("exec"))
	j.quiet[s.client] = j.quiet[s.client] || has("noloop") && has("bcast")
	j.untrue = j.untrue || j.quiet[s.client] && has("eval")          // Redis does not count a script's changes as the client's
	j.untrue = j.untrue || j.tracked[s.client] && has("xread block") // we invalidate what it waited for
	j.atEnd = j.tracked[s.client] && (has("eval") || has("exec"))
	j.published[s.client] = queued && (j.published[s.client] || has("publish"))
	j.parted = j.parted || j.published[s.client] && has("subscribe")
	j.early["all"] = j.early["all"] || has("flushdb") && c.db.Load() > 0 // we may take it for the rest of a FLUSHALL
	if words := strings.Fields(s.commands); j.atEnd && has("rpush") {
		j.early[words[len(words)-1]] = true // even if the redirection could not take the message
	}
	j.tracked[s.client] = j.tracked[s.client] || starts
	j.stopped[s.client] = j.stopped[s.client] || j.tracked[s.client] && stops.MatchString(s.commands)
}

func (j *judge) compare(ourBytes, theirBytes []byte) string {
	ours, theirs := readOutput(ourBytes), readOutput(theirBytes)
	switch {
	case j.parted:
		return ""
	case !slices.Equal(ours.replies, theirs.replies):
		return "replies"
	case !slices.Equal(ours.messages, theirs.messages):
		return "messages"
	case j.untrue:
		return ""
	}
	for _, key := range theirs.invalidated {
		if !slices.Contains(ours.invalidated, key) && !j.early[key] {
			return "missed invalidation"
		}
	}
	for _, key := range ours.invalidated {
		if j.atEnd || !slices.Contains(theirs.invalidated, key) {
			if j.early[key] = true; !j.generous {
				return "surplus invalidation"
			}
		}
	}
	return ""
}
