package seawall

// An instance, for the reason that internal/store/inline.go gives.
var _ = NewMap[int64, string]
