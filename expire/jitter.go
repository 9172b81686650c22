package expire

import (
	"math/rand/v2"
	"time"
)

// Jitter shortens ttl by a random part of share (0.1 is up to a tenth), so that keys written together do not expire
// together. The result is positive and never above ttl. A share above 1 counts as 1. A ttl that is not positive, such
// as "no expiry" or KeepTTL, is returned as it is.
func Jitter(ttl time.Duration, share float64) time.Duration {
	if ttl <= 0 || !(share > 0) {
		return ttl
	}
	return max(1, ttl-time.Duration(float64(ttl)*min(share, 1)*rand.Float64()))
}
