// Package prefetch asks the processor for memory that is about to be used, so that the waits overlap.
package prefetch

import "unsafe"

// Write starts fetching the cache line at p for writing. p is never dereferenced, and may be nil.
//
//go:noescape
func Write(p unsafe.Pointer)

// Span is Write for the first and the last of n bytes at p, which need not all be in p's object.
//
//go:noescape
func Span(p unsafe.Pointer, n int)
