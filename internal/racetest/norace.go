//go:build !race

package racetest

// Thinning divides a test's repetitions.
const Thinning = 1
