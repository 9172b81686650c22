package main

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:b|([kmgt])(b|i|ib)?)?$`)

// parseSize reads a number of bytes. The units are Redis's, in which 1k is 1000 and 1kb is 1024, and 1Ki and 1KiB.
func parseSize(text string) (int64, error) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, errors.New("a size is a number of bytes, or is like 500k, 256mb or 1.5GiB")
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // too many digits give infinity
	if prefix, binary := parts[2], parts[3] != ""; prefix != "" {
		base := 1000.0
		if binary {
			base = 1024
		}
		size *= math.Pow(base, float64(1+strings.Index("kmgt", prefix)))
	}
	if size >= math.MaxInt64 || size > 0 && size < 1 {
		return 0, errors.New("the size is out of range")
	}
	return int64(math.Round(size)), nil
}
