// Package heap says how much of Go's heap a value occupies, so that a memory limit means what it says.
package heap

import "unsafe"

const (
	wordSize = int(unsafe.Sizeof(uintptr(0)))
	pageSize = 8 << 10
	maxSmall = 32 << 10

	// A small object with pointers carries a header once its pointer bitmap outgrows a word.
	headerSize    = 8
	maxHeaderless = 8 * wordSize * wordSize

	// Size classes are multiples of fineStep up to maxFine, and of coarseStep above.
	maxFine    = 1 << 10
	fineStep   = 8
	coarseStep = 128
)

var sizeClasses = [...]uint16{
	0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 288, 320, 352, 384, 416, 448,
	480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096,
	4864, 5376, 6144, 6528, 6784, 6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072,
	20480, 21760, 24576, 27264, 28672, 32768,
}

var (
	fine   = [maxFine/fineStep + 1]uint16(classTable(fineStep))
	coarse = [maxSmall/coarseStep + 1]uint16(classTable(coarseStep))
)

// classTable returns the size class of each multiple of step.
func classTable(step int) []uint16 {
	var table []uint16
	for _, class := range sizeClasses {
		for len(table)*step <= int(class) {
			table = append(table, class)
		}
	}
	return table
}

// Round returns the bytes that the allocator uses for a pointer-free object of n bytes.
func Round(n int) int {
	switch u := uint(n); {
	case u <= maxFine:
		return int(fine[(u+fineStep-1)/fineStep])
	case u <= maxSmall:
		return int(coarse[(u+coarseStep-1)/coarseStep])
	}
	return (n + pageSize - 1) &^ (pageSize - 1)
}

// object is Round for an object that may hold pointers.
func object(size uintptr, pointers bool) int64 {
	n := int(size)
	if pointers && n > maxHeaderless && n <= maxSmall-headerSize {
		n += headerSize
	}
	return int64(Round(n))
}
