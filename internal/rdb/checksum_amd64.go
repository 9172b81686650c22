package rdb

import "golang.org/x/sys/cpu"

const foldSize = 16

// foldFactors are x^191 and x^127 modulo the polynomial. Carry-less products with them move the two halves of a block
// one block on, and leave the checksum as it was.
var foldFactors = [2]uint64{update(0, []byte{0: 1, 15: 0}), update(0, []byte{0: 1, 7: 0})}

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
