// Package soak has one test, which puts a mixed load on a cache with a directory and a memory limit, checks every reply
// against a model in plain Go, and compares the two after reopening. It takes two seconds unless told otherwise:
//
//	go test ./internal/soak -v -timeout 0 -soak 20m
//
// A run of five minutes or more also fails if heap, goroutines, open files or disk do not stay level. The seed fixes
// each worker's random numbers; eviction and the real clock still differ between runs.
package soak
