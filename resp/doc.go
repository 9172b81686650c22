// Package resp serves a cache over Redis's protocol, so that any Redis client can use it.
//
// [New] makes a [Server], and [Server.Serve] gives it a listener. It speaks RESP2 and RESP3 as Redis 7.2 does, with
// pipelines, transactions, blocking commands, pub/sub, keyspace notifications and scripts. Clients and the program's own
// calls of the cache see the same keys and channels.
//
// Without a password only loopback addresses are served. [Options] has the limits on what a client may send and leave
// unread; before AUTH they are ten arguments of 16 KiB, and 64 KiB unread. A command that panics closes only its own
// connection.
package resp
