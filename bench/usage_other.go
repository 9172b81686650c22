//go:build !unix

package main

import "time"

func processUsage() (cpu time.Duration, wakeUps float64) { return 0, 0 }
