//go:build !race

package command_test

import "testing"

// The direct route runs on one goroutine, so the race detector would only slow it down.
func TestDifferential(t *testing.T) { differential(t, directRoute) }
