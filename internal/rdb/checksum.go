package rdb

import (
	"encoding/binary"
	"hash/crc64"
)

// jones[n][b] is the remainder, under Redis's polynomial, of the byte b followed by n zero bytes. Package crc64 keeps
// such tables only for its own polynomials, and for any other builds them anew in each call.
var jones = func() (tables [16]crc64.Table) {
	tables[0] = *crc64.MakeTable(0x95ac9329ac4bc9b5)
	for n := 1; n < len(tables); n++ {
		for b, crc := range &tables[n-1] {
			tables[n][b] = tables[0][byte(crc)] ^ crc>>8
		}
	}
	return tables
}()

// update goes on with a checksum. Redis's, unlike that of package crc64, is not inverted before and after.
func update(crc uint64, data []byte) uint64 {
	for t := &jones; len(data) >= 16; data = data[16:] {
		ahead := t[7][data[8]] ^ t[6][data[9]] ^ t[5][data[10]] ^ t[4][data[11]] ^
			t[3][data[12]] ^ t[2][data[13]] ^ t[1][data[14]] ^ t[0][data[15]]
		crc ^= binary.LittleEndian.Uint64(data)
		crc = ahead ^ (t[15][byte(crc)] ^ t[14][byte(crc>>8)]) ^ (t[13][byte(crc>>16)] ^ t[12][byte(crc>>24)]) ^
			(t[11][byte(crc>>32)] ^ t[10][byte(crc>>40)] ^ (t[9][byte(crc>>48)] ^ t[8][crc>>56]))
	}
	for _, b := range data {
		crc = jones[0][byte(crc)^b] ^ crc>>8
	}
	return crc
}
