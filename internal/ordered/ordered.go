// Package ordered stores to atomic words that only the holder of a lock writes, for readers without the lock.
//
// A reader that sees such a store also sees all that the writer stored before it. Unlike with an atomic store, the writer
// goes on before others can see it: they do once it has unlocked. So it does not wait for each cache line in turn.
package ordered
