// Package prefetch asks the processor for memory that is about to be used, so that the waits overlap.
package prefetch

import "unsafe"

// Write starts fetching the cache line at p for writing. p is never dereferenced, and may be nil.
//
//go:noescape
func Write(p unsafe.Pointer)
