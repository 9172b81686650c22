package rdb

import "hash/crc64"

// jones is the table of Redis's polynomial.
var jones = crc64.MakeTable(0x95ac9329ac4bc9b5)

// update goes on with a checksum. Redis's, unlike that of package crc64, is not inverted before and after.
func update(crc uint64, data []byte) uint64 { return ^crc64.Update(^crc, jones, data) }
