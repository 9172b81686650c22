package resp

import (
	"slices"
	"strings"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/num"
)

// trackingOptions are those of CLIENT TRACKING ON.
type trackingOptions struct {
	broadcast, optIn, optOut, noLoop bool

	redirect *conn
	prefixes []string
}

// A client's prefixes are compared in pairs, and every change of a key is looked up once for each length.
const maxPrefixes, maxPrefix = 1024, 1024

func (c *conn) clientTracking(args []string) error {
	options, err := c.parseTracking(args[3:])
	if err != nil {
		return err
	}
	switch strings.ToLower(args[2]) {
	case "on":
		if err := options.check(c.follower); err != nil {
			return err
		}
		if options.broadcast && len(options.prefixes) == 0 {
			options.prefixes = []string{""}
		}
		c.server.tracker.follow(c, options)
	case "off":
		c.server.tracker.unfollow(c)
	default:
		return command.ErrSyntax
	}
	c.call.Reply.OK()
	return nil
}

func (c *conn) parseTracking(rest []string) (o trackingOptions, err error) {
	switches := map[string]*bool{"bcast": &o.broadcast, "optin": &o.optIn, "optout": &o.optOut, "noloop": &o.noLoop}
	for ; len(rest) > 0; rest = rest[1:] {
		switch word := strings.ToLower(rest[0]); {
		case switches[word] != nil:
			*switches[word] = true
		case word == "prefix" && len(rest) > 1:
			rest = rest[1:]
			o.prefixes = append(o.prefixes, strings.Clone(rest[0]))
		case word == "redirect" && len(rest) > 1:
			if rest = rest[1:]; o.redirect != nil {
				return o, command.Error("ERR A client can only redirect to a single other client")
			}
			id, err := num.ParseInt(rest[0])
			if err != nil {
				return o, command.ErrNotInteger
			}
			if o.redirect = c.server.client(id); o.redirect == nil {
				return o, command.Error("ERR The client ID you want redirect to does not exist")
			}
		default:
			return o, command.ErrSyntax
		}
	}
	return o, nil
}

// check returns why the options cannot follow the current ones, if there are any.
func (o trackingOptions) check(current *follower) error {
	const again = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !o.broadcast && len(o.prefixes) > 0:
		return command.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case current != nil && current.broadcast != o.broadcast:
		return command.Error("ERR You can't switch BCAST mode on/off" + again)
	case o.broadcast && (o.optIn || o.optOut):
		return command.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.optIn && o.optOut:
		return command.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case current == nil:
		return checkPrefixes(o.prefixes, nil)
	case o.optIn && current.optOut || o.optOut && current.optIn:
		return command.Error("ERR You can't switch OPTIN/OPTOUT mode" + again)
	}
	return checkPrefixes(o.prefixes, current.prefixes)
}

func checkPrefixes(added, existing []string) error {
	if len(added)+len(existing) > maxPrefixes || slices.ContainsFunc(added, func(p string) bool { return len(p) > maxPrefix }) {
		return command.Errorf("ERR a client can have %d prefixes of %d bytes", maxPrefixes, maxPrefix)
	}
	for i, p := range added {
		for j, other := range slices.Concat(existing, added[i+1:]) {
			if !strings.HasPrefix(p, other) && !strings.HasPrefix(other, p) {
				continue
			}
			which := "another provided"
			if j < len(existing) {
				which = "an existing"
			}
			return command.Error("ERR Prefix '" + p + "' overlaps with " + which + " prefix '" + other +
				"'. Prefixes for a single client must not overlap.")
		}
	}
	return nil
}

func (c *conn) clientCaching(args []string) error {
	switch f, word := c.follower, strings.ToLower(args[2]); {
	case f == nil:
		return command.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case word != "yes" && word != "no":
		return command.ErrSyntax
	case word == "yes" && !f.optIn:
		return command.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case word == "no" && !f.optOut:
		return command.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	c.follower.caching = true
	c.call.Reply.OK()
	return nil
}

// A trackingState is a client's tracking as the commands report it.
type trackingState struct {
	trackingOptions
	on, broken bool
	redirectID int64 // 0 for none, and -1 if tracking is off
}

// trackingState may be called by any goroutine.
func (c *conn) trackingState() trackingState {
	c.server.tracker.mu.Lock()
	defer c.server.tracker.mu.Unlock()
	f := c.follower
	if f == nil {
		return trackingState{redirectID: -1}
	}
	state := trackingState{trackingOptions: f.trackingOptions, on: true, broken: f.broken}
	if f.redirect != nil {
		state.redirectID = f.redirect.id
	}
	return state
}

func (c *conn) clientGetRedir([]string) error {
	c.call.Reply.Int(c.trackingState().redirectID)
	return nil
}

func (c *conn) clientTrackingInfo([]string) error {
	r, s := &c.call.Reply, c.trackingState()
	caching := s.on && c.follower.caching
	r.Map(3)
	r.Bulk("flags")
	r.Members(raised([]flag{
		{"off", !s.on}, {"on", s.on}, {"bcast", s.broadcast}, {"optin", s.optIn}, {"caching-yes", s.optIn && caching},
		{"optout", s.optOut}, {"caching-no", s.optOut && caching}, {"noloop", s.noLoop}, {"broken_redirect", s.broken},
	}))
	r.Bulk("redirect")
	r.Int(s.redirectID)
	r.Bulk("prefixes")
	r.Strings(s.prefixes)
	return nil
}
