// Package guard puts a cache in front of a slow source, such as a database, and keeps floods off it.
//
// A [Loader] answers from memory and calls its Load function for what it lacks. By default it shares one load between
// all callers of a key, reloads hot keys before they expire, spreads lifetimes, remembers what does not exist, and
// runs at most 64 loads at once. A bloom filter and a backup for outages are one field of [Config] each.
//
// Once [Loader.Write], [Loader.Set], [Loader.Invalidate], [Loader.Clear] or [InvalidateTags] has returned, no read of
// the same instance that begins later sees what was cached, or being loaded, before it.
//
// Other instances hear of those calls only through [Config.Shared], and a moment later. A call that has taken effect
// here but could not tell them returns [ErrNotPropagated]; the tier keeps trying, so it need not be made again.
package guard
