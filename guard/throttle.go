package guard

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/seawall/seawall/expire"
)

// A throttle is a backend's rate limit, under the backend's lock. It reserves nothing ahead, so a token goes to the
// job that is first when it falls due, and a withdrawn job wastes none.
type throttle struct {
	limiter *rate.Limiter // nil without a limit
	clock   expire.Clock
	ring    func()
	timer   expire.Timer // set while a job waits for a token
}

func (t *throttle) init(clock expire.Clock, config BackendConfig, ring func()) {
	if config.Rate > 0 {
		*t = throttle{limiter: rate.NewLimiter(rate.Limit(config.Rate), config.Burst), clock: clock, ring: ring}
	}
}

// allow takes a token if there is one.
func (t *throttle) allow() bool { return t.limiter == nil || t.limiter.AllowN(t.clock.Now(), 1) }

// atMost returns how many of n jobs could have a token now.
func (t *throttle) atMost(n int) int {
	if t.limiter == nil || n == 0 {
		return n
	}
	return min(n, int(t.limiter.TokensAt(t.clock.Now())))
}

// await makes sure of a ring by the time of the next token.
func (t *throttle) await() {
	if t.timer == nil {
		seconds := (1 - t.limiter.TokensAt(t.clock.Now())) / float64(t.limiter.Limit())
		wait := min(math.Ceil(seconds*float64(time.Second)), float64(time.Hour))
		t.timer = t.clock.AfterFunc(time.Duration(wait), t.ring)
	}
}

func (t *throttle) stop() {
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}
