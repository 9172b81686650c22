package due_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/expire/due"
)

func TestAlarmSweepsAfterEachDeadlineUntilStopped(t *testing.T) {
	clock := expire.NewManual(time.UnixMilli(0))
	now := func() int64 { return clock.Now().UnixMilli() }
	var sweeps []int64
	alarm := due.NewAlarm(clock, now, func() int64 {
		sweeps = append(sweeps, now())
		return now() + 3000
	})
	alarm.Set(9000)
	alarm.Set(2000)
	alarm.Set(4000)
	for range 6 {
		clock.Advance(time.Second)
	}
	alarm.Stop()
	alarm.Set(1)
	clock.Advance(time.Hour)
	assert.Equal(t, []int64{2000, 5000}, sweeps)
}
