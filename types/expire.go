package types

import (
	"fmt"
	"math"
	"time"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// ExpireCondition limits when [Commands.Expire] and [Commands.ExpireAt] act. XX can be given together with GT or LT.
type ExpireCondition uint8

// The conditions. For GT and LT, a key without a TTL expires later than any other.
const (
	NX ExpireCondition = 1 << iota // the key has no TTL
	XX                             // the key has a TTL
	GT                             // the new deadline is later
	LT                             // the new deadline is earlier
)

func combine(conditions []ExpireCondition) (all ExpireCondition, err error) {
	for _, condition := range conditions {
		all |= condition
	}
	switch all {
	case 0, NX, XX, GT, LT, XX | GT, XX | LT:
		return all, nil
	}
	return 0, fmt.Errorf("%w: the conditions must be one of NX, XX, GT and LT, or XX with GT or LT", errs.ErrInvalid)
}

// allows reports whether a key's deadline may go from old to next.
func (c ExpireCondition) allows(old, next int64) bool {
	if old == store.Never {
		return c&(XX|GT) == 0
	}
	return c&NX == 0 && (c&GT == 0 || next > old) && (c&LT == 0 || next < old)
}

// deadlineAt returns t in Unix milliseconds, or the nearest that an int64 holds.
func deadlineAt(t time.Time) int64 {
	const lastSecond = math.MaxInt64 / 1000
	switch seconds, millis := t.Unix(), t.UnixMilli(); {
	case seconds > lastSecond, seconds == lastSecond && millis < 0:
		return store.Never
	case seconds < -lastSecond:
		return math.MinInt64
	default:
		return millis
	}
}

// Expire gives key a new TTL, and reports whether it did: not if the key is missing or a condition fails. As in Redis,
// a ttl that is not positive deletes the key. Conditions that exclude each other are ErrInvalid.
func (c Commands) Expire(key string, ttl time.Duration, conditions ...ExpireCondition) (bool, error) {
	millis := ttl.Milliseconds()
	if ttl > 0 {
		millis = store.Millis(ttl)
	}
	return c.expire(key, conditions, func(now int64) int64 { return now + millis })
}

// ExpireAt is [Commands.Expire] with a time, which is cut to whole milliseconds. One that has come deletes the key.
// One from time.UnixMilli(math.MaxInt64) on is no expiry.
func (c Commands) ExpireAt(key string, at time.Time, conditions ...ExpireCondition) (bool, error) {
	return c.expire(key, conditions, func(int64) int64 { return deadlineAt(at) })
}

func (c Commands) expire(key string, conditions []ExpireCondition, deadline func(now int64) int64) (done bool, err error) {
	condition, err := combine(conditions)
	if err != nil {
		return false, err
	}
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Write); err != nil {
		return false, err
	}
	defer k.Close(&err)
	next := deadline(k.Now())
	if !k.Exists() || !condition.allows(k.Deadline(), next) {
		return false, nil
	}
	retime(&k, next)
	return true, nil
}

// retime changes the deadline of a key that exists.
func retime(k *keyspace.Key, deadline int64) {
	if deadline == store.Never && k.Deadline() == store.Never {
		return
	}
	switch k.SetDeadline(deadline); {
	case !k.Exists():
		k.Notify("del")
	case deadline == store.Never:
		k.Notify("persist")
	default:
		k.Notify("expire")
	}
}

// Persist takes away key's TTL, and reports whether it had one.
func (c Commands) Persist(key string) (bool, error) {
	return c.expire(key, []ExpireCondition{XX}, func(int64) int64 { return store.Never })
}

// TTL returns the time that key has left, or 0 if it does not expire. It returns ErrNotFound if the key is missing.
// It stops at the 292 years that a Duration holds; [Commands.ExpireTime] has no such limit.
func (c Commands) TTL(key string) (time.Duration, error) {
	now, deadline, err := c.lifetime(key)
	if err != nil {
		return 0, err
	}
	return store.TimeLeft(now, deadline), nil
}

// ExpireTime returns when key expires, or the zero time if it does not. It returns ErrNotFound if the key is missing.
func (c Commands) ExpireTime(key string) (time.Time, error) {
	_, deadline, err := c.lifetime(key)
	if err != nil || deadline == store.Never {
		return time.Time{}, err
	}
	return time.UnixMilli(deadline), nil
}

func (c Commands) lifetime(key string) (now, deadline int64, err error) {
	var k keyspace.Key
	if err := c.open(&k, key, keyspace.Peek); err != nil {
		return 0, 0, err
	}
	defer k.Close(&err)
	if !k.Exists() {
		return 0, 0, errs.ErrNotFound
	}
	return k.Now(), k.Deadline(), nil
}
