package store

// Generic code is compiled again in each program that uses it, and can inline there only what its own package has
// inlined. This instance makes the package do so; the linker drops it. It saves a loader's hit five calls.
var _ = NewTable[int64, string]
