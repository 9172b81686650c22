//go:build !amd64

package tick

const hasCycles = false

// cycles is always past Source.until, which stays zero.
func cycles() uint64 { return 1 }
