package errs

import "errors"

// Causes that subscriptions, event feeds and locks have.
var (
	ErrBacklog   = errors.New("seawall: the receiver fell too far behind and was closed")
	ErrLocked    = errors.New("seawall: locked")
	ErrLeaseLost = errors.New("seawall: the lease has expired or was released")
)
