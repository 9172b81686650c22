//go:build unix

package main

import (
	"syscall"
	"time"
)

// processUsage returns the CPU time and the voluntary context switches of this process so far.
func processUsage() (cpu time.Duration, wakeUps float64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), float64(usage.Nvcsw)
}
