package keyspace

// FunctionsLabel names the keyspace of function libraries in logs and snapshots.
const FunctionsLabel = "functions"

// OpenFunctions returns the internal keyspace that holds the cache's function libraries, and opens it the first time.
// It joins a transaction as another database does, but is not flushed with those, and nobody hears of its keys.
func (h Handle) OpenFunctions() (Handle, error) {
	f := h.ks.family
	err := h.Everywhere(func(first Handle) error {
		if f.functions == nil {
			opened, err := New(h.ks.store, Config{Label: FunctionsLabel, Internal: true})
			if err != nil {
				return err
			}
			f.functions = opened.ks
		}
		h.ks = f.functions
		return first.tx.invite(h.ks)
	})
	return h, err
}

// HasFunctions reports whether OpenFunctions was ever called. The handle is of a transaction with every key.
func (h Handle) HasFunctions() bool { return h.ks.family.functions != nil }
