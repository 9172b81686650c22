// Package racetest lets a test repeat itself less under the race detector, which needs few repetitions and makes each
// one dear. CI runs every such test in full without the detector.
package racetest
