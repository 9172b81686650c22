package types

// Maybe is a value that may be absent, such as one of several asked for at once.
type Maybe[T any] struct {
	Value T // the zero value unless OK
	OK    bool
}
