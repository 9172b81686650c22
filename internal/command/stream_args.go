package command

import (
	"math"
	"strings"
	"time"

	"github.com/seawall/seawall/internal/num"
	"github.com/seawall/seawall/internal/stream"
	"github.com/seawall/seawall/types"
)

const errStreamID Error = "ERR Invalid stream ID specified as stream command argument"

// parseStreamNumber reads half of an ID as C's strtoull does, but for a plain negative integer.
func parseStreamNumber(s string) (uint64, bool) {
	if n, err := num.ParseInt(s); err == nil {
		return uint64(n), n >= 0
	}
	return parseUnsigned(strings.TrimLeft(s, " \t\n\v\f\r"))
}

// parseStreamID reads an ID whose sequence number, if it is left out, is seq.
func parseStreamID(arg string, seq uint64) (types.XID, bool) {
	const maxLen = 127
	first, second, both := strings.Cut(CString(arg), "-")
	ms, ok := parseStreamNumber(first)
	if ok && both {
		seq, ok = parseStreamNumber(second)
	}
	return types.XID{Ms: ms, Seq: seq}, ok && len(arg) <= maxLen
}

func (c *Call) streamID(arg string) types.XID { return c.streamIDWith(arg, 0) }

func (c *Call) streamIDWith(arg string, seq uint64) types.XID {
	id, ok := parseStreamID(arg, seq)
	if !ok {
		c.fail(errStreamID)
	}
	return id
}

func (c *Call) streamIDs(args []string) []types.XID {
	ids := make([]types.XID, len(args))
	for i, arg := range args {
		ids[i] = c.streamID(arg)
	}
	return ids
}

// streamNewID reads the ID of a new entry, whose sequence number may be "*".
func (c *Call) streamNewID(arg string) (id types.XID, autoSeq bool) {
	if ms, seq, _ := strings.Cut(arg, "-"); seq == "*" {
		return c.streamID(ms), true
	}
	return c.streamID(arg), false
}

// streamPlace reads an ID, "-" or "+".
func (c *Call) streamPlace(arg string, seq uint64) types.XID {
	switch CString(arg) {
	case "-":
		return types.XID{}
	case "+":
		return types.XID(stream.MaxID())
	}
	return c.streamIDWith(arg, seq)
}

// streamStart returns the first ID of an interval.
func (c *Call) streamStart(arg string) types.XID {
	return c.streamBound(arg, 0, stream.ID.Next, "ERR invalid start ID for the interval")
}

// streamEnd returns the last ID of an interval.
func (c *Call) streamEnd(arg string) types.XID {
	return c.streamBound(arg, math.MaxUint64, stream.ID.Prev, "ERR invalid end ID for the interval")
}

func (c *Call) streamBound(arg string, seq uint64, inwards func(stream.ID) (stream.ID, bool), beyond Error) types.XID {
	arg, exclusive := strings.CutPrefix(arg, "(")
	if !exclusive {
		return c.streamPlace(arg, seq)
	}
	id, ok := inwards(stream.ID(c.streamIDWith(arg, seq)))
	if !ok {
		c.fail(beyond)
	}
	return types.XID(id)
}

// streamNatural reads an integer, and has a message of its own for a negative one.
func (c *Call) streamNatural(arg string, negative Error) int64 {
	n := c.int(arg)
	if n < 0 {
		c.fail(negative)
	}
	return n
}

// streamIdle turns milliseconds into an idle time, which is never negative.
func streamIdle(millis int64) time.Duration {
	return time.Duration(min(max(millis, 0), maxMillis)) * time.Millisecond
}

// findStream returns the error of a key that holds no stream. It and findGroup tell which of two errors Redis reports.
func (c *Call) findStream(key string) error {
	_, err := c.DB.XInfoStream(key)
	return err
}

func (c *Call) findGroup(key, group string) error {
	_, err := c.DB.XPendingExt(key, group, types.XPendingArgs{Count: 1})
	return err
}

func (c *Call) writeStreamID(id types.XID) { c.Reply.Bulk(id.String()) }

func (c *Call) writeStreamEntry(e types.XEntry) {
	c.Reply.Array(2)
	if c.writeStreamID(e.ID); e.Fields == nil {
		c.Reply.NullArray()
	} else {
		c.Reply.Strings(e.Fields)
	}
}

func (c *Call) writeStreamEntries(entries []types.XEntry) {
	c.Reply.Array(len(entries))
	for _, e := range entries {
		c.writeStreamEntry(e)
	}
}
