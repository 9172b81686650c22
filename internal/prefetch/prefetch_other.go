//go:build !amd64

// Package prefetch asks the processor for memory that is about to be used, so that the waits overlap.
package prefetch

import "unsafe"

// Write does nothing on this architecture.
func Write(unsafe.Pointer) {}

// Span does nothing on this architecture.
func Span(unsafe.Pointer, int) {}
