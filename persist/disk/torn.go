package disk

import "bytes"

// sectorSize is the least that a disk writes whole.
const sectorSize = 512

// dataEnd returns the offset after the last byte that is not zero.
func dataEnd(data []byte) int {
	for len(data) > sectorSize && allZero(data[len(data)-sectorSize:]) {
		data = data[:len(data)-sectorSize]
	}
	return len(bytes.TrimRight(data, "\x00"))
}

// frameAt returns the body of the frame at an offset of a segment, if it is valid.
func frameAt(data []byte, salt uint64, at int) ([]byte, bool) {
	f, ok := decodeFrame(data[at:], salt, int64(at))
	if !ok || int64(f.length) > int64(len(data)-at-frameHeaderSize) {
		return nil, false
	}
	body := data[at+frameHeaderSize:][:f.length]
	return body, f.matches(body)
}

// nextFrame returns where to go on after the bad frame at an offset: after its body if its header is valid, or else at
// the next header that is.
func nextFrame(data []byte, salt uint64, at, end int) int {
	for next := at; next < end; next++ {
		if f, ok := decodeFrame(data[next:], salt, int64(next)); ok && next == at {
			return int(min(int64(at)+frameHeaderSize+int64(f.length), int64(len(data))))
		} else if ok {
			return next
		}
	}
	return end
}

// isTorn reports whether the bad frame at an offset is explained by bytes that never arrived. Only the
// log's final segment can have been cut short; any can have sectors that are out of date.
func isTorn(data []byte, salt uint64, at int, final bool) bool {
	endsBy := func(offset int) bool { return final && dataEnd(data) <= offset }
	// blank reports whether all is zero from an offset to the end of the sector that holds another.
	blank := func(from, within int) bool {
		return allZero(data[from:min(len(data), within-within%sectorSize+sectorSize)])
	}
	f, ok := decodeFrame(data[at:], salt, int64(at))
	body := at + frameHeaderSize
	if !ok {
		if body > len(data) {
			return final
		}
		check, last := body-4, body-1
		return endsBy(body) || blank(at, at) || blank(max(check, last-last%sectorSize), last)
	}
	if int64(f.length) > int64(len(data)-body) {
		return final
	}
	stop := body + int(f.length)
	lost := countZeros(data[body:stop]) + blankSectors(data[body:stop], body) - int(f.zeros)
	if tail := stop - stop%sectorSize; lost > 0 && (endsBy(stop) || tail < stop && blank(max(tail, body), tail)) {
		return true
	}
	// A sector that lost a single byte counts twice, which tells it from a byte that was flipped to zero.
	for last := body | (sectorSize - 1); lost > 1 && last < stop; last += sectorSize {
		if data[last] == 0 {
			return true
		}
	}
	return lost > 1 && stop%sectorSize != 0 && blank(stop-1, stop)
}

// blankSectors counts the sectors that end within a body at an offset, and whose share of it is all zero.
func blankSectors(body []byte, offset int) (n int) {
	for share := sectorSize - offset%sectorSize; share <= len(body); body, share = body[share:], sectorSize {
		if body[share-1] == 0 && allZero(body[:share]) {
			n++
		}
	}
	return n
}
