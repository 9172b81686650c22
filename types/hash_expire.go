package types

import (
	"time"

	"github.com/seawall/seawall/internal/cell"
	"github.com/seawall/seawall/internal/hash"
	"github.com/seawall/seawall/internal/keyspace"
	"github.com/seawall/seawall/internal/store"
)

// FieldStatus says what [Commands.HExpire] or [Commands.HPersist] did to one field. The numbers are Redis's.
type FieldStatus int8

// The outcomes for a field.
const (
	FieldMissing FieldStatus = iota - 2 // the field or the key is missing
	FieldNoTTL                          // there was no TTL to take away
	FieldSkipped                        // the condition failed
	FieldChanged                        // the TTL was set or taken away
	FieldDeleted                        // the deadline had come already
)

// HExpire gives each of fields a TTL of its own, and returns what happened to each: [FieldMissing] if the key is
// missing. A ttl that is not positive deletes them. The key goes with its last field, and all fields go with the key.
func (c Commands) HExpire(key string, ttl time.Duration, fields ...string) ([]FieldStatus, error) {
	return c.HExpireWithArgs(key, ttl, 0, fields...)
}

// HExpireWithArgs is [Commands.HExpire] for the fields that meet a condition, as in [Commands.Expire].
func (c Commands) HExpireWithArgs(key string, ttl time.Duration, condition ExpireCondition, fields ...string) ([]FieldStatus, error) {
	var millis int64
	if ttl > 0 {
		millis = store.Millis(ttl)
	}
	return c.hashExpire(key, condition, fields, func(now int64) int64 { return now + millis })
}

// HExpireAt is [Commands.HExpire] with a time, as in [Commands.ExpireAt].
func (c Commands) HExpireAt(key string, at time.Time, fields ...string) ([]FieldStatus, error) {
	return c.HExpireAtWithArgs(key, at, 0, fields...)
}

// HExpireAtWithArgs is [Commands.HExpireAt] for the fields that meet a condition.
func (c Commands) HExpireAtWithArgs(key string, at time.Time, condition ExpireCondition, fields ...string) ([]FieldStatus, error) {
	return c.hashExpire(key, condition, fields, func(int64) int64 { return deadlineAt(at) })
}

// HPersist takes away the TTL of each of fields, and returns what happened to each: [FieldMissing] if the key is missing.
func (c Commands) HPersist(key string, fields ...string) ([]FieldStatus, error) {
	statuses, err := c.hashExpire(key, XX, fields, func(int64) int64 { return store.Never })
	for i, status := range statuses {
		if status == FieldSkipped {
			statuses[i] = FieldNoTTL
		}
	}
	return statuses, err
}

func (c Commands) hashExpire(key string, condition ExpireCondition, fields []string, deadline func(now int64) int64) (statuses []FieldStatus, err error) {
	if _, err := combine([]ExpireCondition{condition}); err != nil {
		return nil, err
	}
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Write); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	next, done, reason := deadline(k.Now()), FieldChanged, "hexpire"
	switch {
	case next <= k.Now():
		done, reason = FieldDeleted, "hdel"
	case next == store.Never:
		reason = "hpersist"
	case k.Exists():
		if err := reserveFor(&k, 2*hash.Overhead, fields...); err != nil {
			return nil, err
		}
	}
	h, changed := hash.Of(&k.Cell), false
	statuses = make([]FieldStatus, len(fields))
	for i, field := range fields {
		switch _, found := h.View(field); {
		case !found:
			statuses[i] = FieldMissing
		case !condition.allows(h.Deadline(field), next):
			statuses[i] = FieldSkipped
		case done == FieldDeleted:
			statuses[i], changed = done, true
			h.Delete(field)
		default:
			statuses[i], changed = done, true
			h.SetDeadline(field, next)
		}
	}
	if changed {
		k.Notify(reason)
	}
	return statuses, nil
}

// HTTL returns the time that each of fields has left, as [Commands.TTL] does: 0 if it has no TTL of its own. A missing
// field or key gives an element that is not OK.
func (c Commands) HTTL(key string, fields ...string) ([]Maybe[time.Duration], error) {
	return hashLifetimes(c, key, fields, store.TimeLeft)
}

// HExpireTime returns when each of fields expires: the zero time if it has no TTL of its own. A missing field or key
// gives an element that is not OK.
func (c Commands) HExpireTime(key string, fields ...string) ([]Maybe[time.Time], error) {
	return hashLifetimes(c, key, fields, func(_, deadline int64) time.Time {
		if deadline == store.Never {
			return time.Time{}
		}
		return time.UnixMilli(deadline)
	})
}

func hashLifetimes[T any](c Commands, key string, fields []string, convert func(now, deadline int64) T) (lifetimes []Maybe[T], err error) {
	var k keyspace.Key
	if err := c.openAs(&k, key, cell.Hash, keyspace.Peek); err != nil {
		return nil, err
	}
	defer k.Close(&err)
	h := hash.Of(&k.Cell)
	lifetimes = make([]Maybe[T], len(fields))
	for i, field := range fields {
		if _, found := h.View(field); found {
			lifetimes[i] = Maybe[T]{convert(k.Now(), h.Deadline(field)), true}
		}
	}
	return lifetimes, nil
}
