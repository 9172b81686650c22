//go:build !amd64 || !gc || race

package ordered

import "sync/atomic"

// Store32 stores v at p.
func Store32(p *atomic.Uint32, v uint32) { p.Store(v) }

// Store64 stores v at p.
func Store64(p *atomic.Uint64, v uint64) { p.Store(v) }

// StorePointer stores v at p.
func StorePointer[T any](p *atomic.Pointer[T], v *T) { p.Store(v) }
