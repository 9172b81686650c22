// Package remote lets many instances of a service share their loaders, and take locks, through Redis or Valkey.
//
// A [Tier] in a loader's Shared field stands between memory and the source. The instances then load each key once between
// them, and an invalidation in one reaches all. While Redis is down or slow, reads go to the source within the loader's
// limits. One server, Sentinel and Cluster all work, through the program's own go-redis client.
//
// [Export] and [Import] move a cache's keys to and from Redis.
package remote
