//go:build amd64 && gc && !race

package ordered

import (
	"sync/atomic"
	"unsafe"
)

// On amd64 every store is ordered after the earlier ones, and this compiler emits stores in the order of the program.

// Store32 stores v at p.
func Store32(p *atomic.Uint32, v uint32) { *(*uint32)(unsafe.Pointer(p)) = v }

// Store64 stores v at p.
func Store64(p *atomic.Uint64, v uint64) { *(*uint64)(unsafe.Pointer(p)) = v }

// StorePointer stores v at p.
func StorePointer[T any](p *atomic.Pointer[T], v *T) { *(**T)(unsafe.Pointer(p)) = v }
