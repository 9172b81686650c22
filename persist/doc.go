// Package persist keeps a cache in a directory: a snapshot of one instant, and a log of what changed since.
//
// Setting seawall.Options.Dir is enough. A write that has returned then survives the death of the process, and a power
// loss costs at most the last second. [Options] changes that trade.
//
// Recovery drops a last write that was not finished. Any other fault in the files is a [DamageError], and leaves them
// as they are; "seawall check -salvage" keeps what is readable.
package persist
