package guard

// An instance, for the reason that internal/store/inline.go gives.
var _ = New[int64, string]
