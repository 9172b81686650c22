package remote

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/fleet"
)

//go:embed log.lua
var logSource string

var (
	logScript = redis.NewScript(logSource)
	errLog    = errors.New("the log of invalidations in Redis is damaged")
)

// logKey also names the channel on which the log's growth is published.
func (t *Tier) logKey() string { return t.options.Prefix + "log" }

// A notice is a change, with the member that made it and so need not apply it.
type notice struct {
	from uint64
	fleet.Change
}

// A message is a random nonce of eight bytes and then notices. Each is its kind (1 byte), its member (8 bytes,
// little-endian), and its loader and key, each after its length as a varint.
func encodeMessage(notices []notice) []byte {
	data := newNonce()
	for _, n := range notices {
		data = binary.LittleEndian.AppendUint64(append(data, byte(n.Kind)), n.from)
		for _, text := range [...]string{n.Loader, n.Key.Key} {
			data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
		}
	}
	return data
}

func newNonce() []byte { return binary.LittleEndian.AppendUint64(nil, rand.Uint64()) }

func decodeMessage(message string) (notices []notice, ok bool) {
	if len(message) < wordSize {
		return nil, false
	}
	for data := []byte(message[wordSize:]); len(data) > 0; {
		if len(data) <= wordSize || fleet.Kind(data[0]) < fleet.Drop || fleet.Kind(data[0]) > fleet.Tag {
			return nil, false
		}
		n := notice{from: binary.LittleEndian.Uint64(data[1:])}
		n.Kind, data = fleet.Kind(data[0]), data[1+wordSize:]
		for _, text := range [...]*string{&n.Loader, &n.Key.Key} {
			length, size := binary.Uvarint(data)
			if size <= 0 || length > uint64(len(data)-size) {
				return nil, false
			}
			*text, data = string(data[size:][:length]), data[size:][length:]
		}
		notices = append(notices, n)
	}
	return notices, true
}

// A place is a position with the nonce of its message, which tells it from the same position after a failover.
type place struct {
	position fleet.Position
	nonce    string
}

// news is what the log has beyond a place.
type news struct {
	messages [][]notice // up to head
	head     place

	// If the place is no longer in the log, the messages are all that it has, and these are set.
	floor fleet.Position
	slots map[slot]fleet.Position
}

// exchange appends notices, if any, to the log, and returns the news since a place. With renew it begins the log anew.
func (t *Tier) exchange(ctx context.Context, since place, notices []notice, renew bool) (news, error) {
	args := []any{since.position, since.nonce, newNonce(), "", ""}
	if renew {
		args[3] = "renew"
	}
	if len(notices) > 0 {
		args[4] = encodeMessage(notices)
	}
	for _, n := range notices {
		for _, id := range slotsOf(n.Change) {
			args = append(args, id)
		}
	}
	items, err := logScript.Run(ctx, t.client, []string{t.logKey()}, args...).Slice()
	if err != nil {
		return news{}, err
	}
	texts := make([]string, len(items))
	for i := range items {
		texts[i] = item[string](items, i)
	}
	n, last := news{head: since}, len(texts)-1
	if last < 0 {
		return n, errLog
	}
	messages := texts[:last]
	if texts[last] == "whole" {
		messages = n.readWhole(messages)
	}
	for _, message := range messages {
		notices, ok := decodeMessage(message)
		if !ok {
			return n, errLog
		}
		n.messages, n.head = append(n.messages, notices), place{n.head.position + 1, strings.Clone(message[:wordSize])}
	}
	return n, nil
}

// readWhole takes the stamps from the log's fields and values, and returns its messages, with head just before them.
func (n *news) readWhole(pairs []string) (messages []string) {
	number := func(text string) int64 {
		value, _ := strconv.ParseInt(text, 10, 64)
		return value
	}
	fields := map[string]string{}
	n.slots = map[slot]fleet.Position{}
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if id, ok := strings.CutPrefix(pairs[0], "s"); ok {
			n.slots[slot(number(id))] = number(pairs[1])
		} else {
			fields[pairs[0]] = pairs[1]
		}
	}
	n.floor, n.head.position = number(fields["floor"]), number(fields["tail"])-1
	for at, head := n.head.position+1, number(fields["head"]); len(messages) == 0 || at <= head; at++ {
		message := fields["m"+strconv.FormatInt(at, 10)]
		if messages = append(messages, message); message == "" {
			break
		}
	}
	return messages
}
