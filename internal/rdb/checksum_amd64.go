package rdb

import "golang.org/x/sys/cpu"

// A block is four lanes of 16 bytes, whose products do not wait for each other.
const foldSize = 64

// foldFactors are x^575 and x^511 modulo the polynomial. Carry-less products with them move the two halves of a lane
// one block on, and leave the checksum as it was.
var foldFactors = [2]uint64{update(0, []byte{0: 1, 63: 0}), update(0, []byte{0: 1, 55: 0})}

// fold reduces data, which is one or more whole blocks, to one block with the same checksum. It needs PCLMULQDQ.
//
//go:noescape
func fold(block *[foldSize]byte, factors *[2]uint64, data []byte)

func checksum(data []byte) uint64 {
	whole := len(data) &^ (foldSize - 1)
	if whole == 0 || !cpu.X86.HasPCLMULQDQ {
		return update(0, data)
	}
	var block [foldSize]byte
	fold(&block, &foldFactors, data[:whole])
	return update(update(0, block[:]), data[whole:])
}
