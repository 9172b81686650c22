// Package spin takes mutexes that are held for a hundred nanoseconds or so. A waiter in sync.Mutex looks at the lock
// only a few times, far apart, and so waits several times longer than it need.
package spin

import "sync"

// Try looks at mu for about a microsecond, and reports whether it locked it.
func Try(mu *sync.Mutex) bool {
	const looks = 400
	for range looks {
		if mu.TryLock() {
			return true
		}
	}
	return false
}

// Lock locks mu.
func Lock(mu *sync.Mutex) {
	if !Try(mu) {
		mu.Lock()
	}
}
