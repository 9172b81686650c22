//go:build !amd64

package rdb

func checksum(data []byte) uint64 { return update(0, data) }
