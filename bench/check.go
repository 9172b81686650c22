package main

import "errors"

// These let a row call something and check its result in one expression.

func second[T any](_ T, err error) error { return err }

func succeeded[T any](_ T, err error) bool { return err == nil }

func gave[T comparable](want T) func(T, error) bool {
	return func(got T, err error) bool { return got == want && err == nil }
}

func yes(got bool, err error) bool { return got && err == nil }

func checked(ok bool) error {
	if !ok {
		return errors.New("a wrong result")
	}
	return nil
}

// failedSize is the size of a failed call's result, which no sum of sizes makes up for.
const failedSize = -1 << 60

// The functions below give a Go result the size that its reply has in the protocol.

func asInt(n int64, err error) int64 {
	if err != nil {
		return failedSize
	}
	return n
}

func asBool(yes bool, err error) int64 {
	if yes {
		return asInt(1, err)
	}
	return asInt(0, err)
}

func asText(s string, err error) int64       { return asInt(int64(len(s)), err) }
func asOK(err error) int64                   { return asText("OK", err) }
func asList[T any](all []T, err error) int64 { return asInt(int64(len(all)), err) }

// asAny and asAny2 are for a command marked ~.
func asAny[T any](_ T, err error) int64          { return asInt(0, err) }
func asAny2[T, U any](_ T, _ U, err error) int64 { return asInt(0, err) }
