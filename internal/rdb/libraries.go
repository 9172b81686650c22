package rdb

import "github.com/seawall/seawall/internal/errs"

// The payload of FUNCTION DUMP has any number of these, each followed by a library's source, in the place of the type
// and the value.
const libraryMark = 0xf5

// EncodeLibraries returns the payload of FUNCTION DUMP.
func EncodeLibraries(sources []string) string {
	var w writer
	for _, source := range sources {
		w = append(w, libraryMark)
		w.string(source)
	}
	return w.seal(versionPlain)
}

// DecodeLibraries returns the sources in a payload of FUNCTION DUMP. The error is ErrChecksum or ErrPayload.
func DecodeLibraries(payload string) (sources []string, err error) {
	r, ok := unseal(payload)
	if !ok {
		return nil, errs.ErrChecksum
	}
	for r.data != "" && r.check(r.byte() == libraryMark, "it holds something that is no library") {
		sources = append(sources, r.string())
	}
	return sources, r.err
}
