package script_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/script"
)

func errOf[T any](_ T, err error) error { return err }

func TestAMistakeIsInvalid(t *testing.T) {
	err := errOf(script.Compile("return (\n)"))
	require.ErrorIs(t, err, seawall.ErrInvalid)
	assert.ErrorContains(t, err, "user_script:2")
	assert.Panics(t, func() { script.MustCompile("#!js\n") })
}

func TestResultsAreReadByType(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	result := cachetest.Must(script.MustCompile(`return {7.9, ARGV[1], false, {KEYS[1]}, {err = 'E no'}}`).Run(cache.Commands, []string{"k"}, "1.5"))
	all := cachetest.Must(result.List())
	require.Len(t, all, 5)
	assert.EqualValues(t, 7, cachetest.Must(all[0].Int()))
	assert.True(t, cachetest.Must(all[0].Bool()))
	assert.Equal(t, 1.5, cachetest.Must(all[1].Float()))
	assert.True(t, all[2].IsNil())
	assert.False(t, cachetest.Must(all[2].Bool()))
	assert.Equal(t, "k", cachetest.Must(cachetest.Must(all[3].List())[0].Text()))

	assert.ErrorIs(t, errOf(result.Text()), seawall.ErrWrongType)
	assert.ErrorIs(t, errOf(all[0].List()), seawall.ErrWrongType)
	assert.ErrorIs(t, errOf(all[1].Int()), seawall.ErrInvalid)
	assert.ErrorIs(t, errOf(all[2].Text()), seawall.ErrNotFound)
	assert.EqualError(t, errOf(all[4].Text()), "E no")
}

func TestACommandsErrorMatchesItsSentinelAndEarlierWritesStay(t *testing.T) {
	for _, call := range []string{"redis.call", "return redis.pcall"} {
		cache := cachetest.Open(t, seawall.Options{})
		s := script.MustCompile("redis.call('set', 'k', 'v') " + call + "('lpush', 'k', 1)")
		assert.ErrorIs(t, errOf(s.Run(cache.Commands, nil)), seawall.ErrWrongType)
		assert.Equal(t, "v", cachetest.Must(cache.Get("k")))
	}
}

func TestAHandledErrorIsNotTheCauseOfALaterOne(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	err := errOf(script.MustCompile("redis.call('set', 'k', 'v') redis.pcall('lpush', 'k', 1) error('mine')").Run(cache.Commands, nil))
	require.ErrorContains(t, err, "mine")
	assert.NotErrorIs(t, err, seawall.ErrWrongType)
}

func TestAScriptJoinsOnlyATransactionOfEveryKey(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	s := script.MustCompile("redis.call('set', 'k', 'v') error('late')")
	run := func(tx *seawall.Tx) error { return errOf(s.Run(tx.Commands, nil)) }
	assert.ErrorContains(t, cache.UpdateAll(run), "late")
	assert.ErrorIs(t, errOf(cache.Get("k")), seawall.ErrNotFound)
	assert.ErrorIs(t, cache.Update([]string{"k"}, run), seawall.ErrInvalid)
	assert.ErrorIs(t, cache.UpdateAll(func(*seawall.Tx) error { return errOf(s.Run(cache.Commands, nil)) }), seawall.ErrReentrant)
	require.NoError(t, cache.Close())
	assert.ErrorIs(t, errOf(s.Run(cache.Commands, nil)), seawall.ErrClosed)
}

func TestALateScriptIsUndone(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	s := script.MustCompile("redis.call('set', 'k', 'v') while true do end")
	assert.ErrorIs(t, errOf(s.WithTimeout(time.Millisecond).Run(cache.Commands, nil)), context.DeadlineExceeded)
	assert.ErrorIs(t, errOf(s.WithTimeout(0).Run(cache.Commands, nil)), seawall.ErrInvalid)
	assert.ErrorIs(t, errOf(cache.Get("k")), seawall.ErrNotFound)
}

var add = script.MustCompile("return redis.call('incrby', KEYS[1], ARGV[1])")

func TestOneScriptRunsOnSeveralCachesAtOnce(t *testing.T) {
	var runners sync.WaitGroup
	for range 3 {
		cache := cachetest.Open(t, seawall.Options{})
		runners.Go(func() {
			for i := range 100 {
				assert.EqualValues(t, i+1, cachetest.Must(cachetest.Must(add.Run(cache.Commands, []string{"n"}, "1")).Int()))
			}
		})
	}
	runners.Wait()
}

func TestACallerCanReuseItsArguments(t *testing.T) {
	cache := cachetest.Open(t, seawall.Options{})
	s := script.MustCompile("local reply = redis.call('SET', 'k', 1) local status = reply.ok reply.ok = ARGV[1] return status")
	for range 10 {
		args := []string{"OK"}
		result := cachetest.Must(s.Run(cache.Commands, nil, args...))
		assert.Equal(t, "OK", cachetest.Must(result.Text()))
		args[0] = "changed"
	}
}
