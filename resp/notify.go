package resp

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/internal/command"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/pubsub"
	"github.com/seawall/seawall/internal/store"
)

// eventFlags are the setting notify-keyspace-events: a bit for each of eventLetters.
type eventFlags uint32

const (
	usualClasses = "g$lshzxetd" // what "A" stands for
	eventLetters = usualClasses + "nKEm"

	allUsual eventFlags = 1<<len(usualClasses) - 1
)

func parseEventFlags(letters string) (flags eventFlags, err error) {
	for _, letter := range []byte(letters) {
		switch i := strings.IndexByte(eventLetters, letter); {
		case letter == 'A':
			flags |= allUsual
		case i >= 0:
			flags |= 1 << i
		default:
			return 0, command.Error("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.")
		}
	}
	return flags, nil
}

func (f eventFlags) has(letter byte) bool { return f&(1<<strings.IndexByte(eventLetters, letter)) != 0 }

func (f eventFlags) String() string {
	var letters []byte
	if f&allUsual == allUsual {
		letters, f = append(letters, 'A'), f&^allUsual
	}
	for _, letter := range []byte(eventLetters) {
		if f.has(letter) {
			letters = append(letters, letter)
		}
	}
	return string(letters)
}

// A notifier publishes keyspace notifications where the changes are made, so they are in the order of those.
type notifier struct {
	keys   keyspace.Handle
	broker *pubsub.Broker
	flags  atomic.Uint32

	mu     sync.Mutex
	remove func() // nil unless it listens
}

func (n *notifier) get() eventFlags { return eventFlags(n.flags.Load()) }

func (n *notifier) set(flags eventFlags) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.flags.Store(uint32(flags))
	if wanted := flags.has('K') || flags.has('E'); wanted && n.remove == nil {
		n.remove = n.keys.Notifications().Add(n.publish)
	} else if !wanted && n.remove != nil {
		n.remove()
		n.remove = nil
	}
}

func (n *notifier) publish(event store.Event[keyspace.Place]) bool {
	flags := n.get()
	name, class := classify(event.Type, event.Reason)
	if event.Type == store.Cleared || !flags.has(class) {
		return true
	}
	db := strconv.Itoa(event.Key.DB)
	if flags.has('K') {
		n.broker.Publish(pubsub.Channel, "__keyspace@"+db+"__:"+event.Key.Key, name)
	}
	if flags.has('E') {
		n.broker.Publish(pubsub.Channel, "__keyevent@"+db+"__:"+name, event.Key.Key)
	}
	return true
}

// classify returns Redis's name for an event, and the letter of its class.
func classify(how store.EventType, reason string) (name string, class byte) {
	switch how {
	case store.Expired:
		return "expired", 'x'
	case store.Evicted:
		return "evicted", 'e'
	}
	switch reason {
	case "new":
		return reason, 'n'
	case "keymiss":
		return reason, 'm'
	case "set", "setrange", "setbit", "append", "incrby", "incrbyfloat", "pfadd":
		return reason, '$'
	case "rpush", "rpop", "sortstore":
		return reason, 'l'
	}
	switch first := reason[0]; first {
	case 'l', 's', 'h', 'z':
		return reason, first
	case 'g': // the geo commands that store
		return reason, 'z'
	case 'x':
		return reason, 't'
	}
	return reason, 'g'
}
