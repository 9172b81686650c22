// Package swar works on the eight bytes of a word at once.
package swar

// The lowest and the highest bit of every byte.
const (
	LowBits  = 0x0101010101010101
	HighBits = 0x8080808080808080
)

// Sum adds up the bytes of w.
func Sum(w uint64) int {
	const evenBytes, eachLane = 0x00ff00ff00ff00ff, 0x0001000100010001
	return int((w&evenBytes + w>>8&evenBytes) * eachLane >> 48)
}
