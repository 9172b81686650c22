// Package ordered stores to atomic words that only the holder of a lock writes, for readers without the lock.
//
// A reader that sees such a store also sees all that the writer stored before it. Unlike with an atomic store, the writer
// goes on before others can see it: they do once it has unlocked. So it does not wait for each cache line in turn.
//
// What the writer loads meanwhile is not ordered after such a store. Whoever sets a flag for writers, and then reads
// without the lock, must pass through the lock in between.
package ordered
