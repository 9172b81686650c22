package types_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/types"
)

// A listRoom is a cache in a synctest bubble, where calls can be left waiting.
type listRoom struct {
	*seawall.Cache
	ctx context.Context
}

func listWaiting(t *testing.T, name string, test func(*testing.T, listRoom)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, listRoom{cachetest.Open(t, seawall.Options{}), t.Context()}) })
	})
}

// A listCall gives a call's result: its value, its error, or nil while it waits.
type listCall func() any

func listStart(call func() (string, error)) listCall {
	done := make(chan any, 1)
	go func() {
		if value, err := call(); err != nil {
			done <- err
		} else {
			done <- value
		}
	}()
	synctest.Wait()
	var result any
	return func() any {
		if synctest.Wait(); len(done) > 0 {
			result = <-done
		}
		return result
	}
}

func (r listRoom) pop(keys ...string) listCall {
	return listStart(func() (string, error) {
		key, element, err := r.BLPop(r.ctx, keys...)
		return key + ":" + element, err
	})
}

func (r listRoom) move(src, dst string) listCall {
	return listStart(func() (string, error) { return r.BLMove(r.ctx, src, dst, types.Left, types.Right) })
}

func (r listRoom) push(key string, elements ...string) { cachetest.Must(r.RPush(key, elements...)) }

func listResults(calls ...listCall) (results []any) {
	for _, call := range calls {
		results = append(results, call())
	}
	return results
}

func TestBlockedListCallsAreServedInOrder(t *testing.T) {
	listWaiting(t, "what is there is taken at once", func(t *testing.T, r listRoom) {
		r.push("b", "1", "2", "3")
		assert.Equal(t, "b:1", r.pop("a", "b")())
		key, element, err := r.BRPop(r.ctx, "b")
		assert.Equal(t, []any{"b", "3", nil}, []any{key, element, err})
		_, _, err = r.BLPop(r.ctx)
		assert.ErrorIs(t, err, seawall.ErrInvalid)
	})
	listWaiting(t, "before the push returns", func(t *testing.T, r listRoom) {
		calls := []listCall{r.pop("a"), r.pop("b", "a", "a"), r.pop("a")}
		assert.EqualValues(t, 2, cachetest.Must(r.RPush("a", "1", "2")))
		assert.Zero(t, cachetest.Must(r.LLen("a")))
		assert.Equal(t, []any{"a:1", "a:2", nil}, listResults(calls...))
	})
	listWaiting(t, "across keys that change at once", func(t *testing.T, r listRoom) {
		calls := []listCall{r.pop("c"), r.pop("c", "b"), r.pop("b", "a")}
		require.NoError(t, r.UpdateAll(func(tx *seawall.Tx) error {
			for _, key := range []string{"a", "b", "c"} {
				cachetest.Must(tx.RPush(key, "1"))
			}
			return nil
		}))
		assert.Equal(t, []any{"c:1", "b:1", "a:1"}, listResults(calls...))
	})
	listWaiting(t, "BLMPop takes several", func(t *testing.T, r listRoom) {
		first := listStart(func() (string, error) {
			key, elements, err := r.BLMPop(r.ctx, types.Right, 2, "a", "b")
			return fmt.Sprint(key, elements), err
		})
		second := r.pop("b")
		r.push("b", "1", "2", "3")
		assert.Equal(t, []any{"b[3 2]", "b:1"}, listResults(first, second))
	})
	listWaiting(t, "a newcomer does not overtake", func(t *testing.T, r listRoom) {
		for range 300 {
			first, second := r.pop("a"), make(chan string)
			go r.push("a", "1", "2")
			go func() {
				_, element, _ := r.BLPop(r.ctx, "a")
				second <- element
			}()
			require.Equal(t, []any{"2", "a:1"}, []any{<-second, first()})
		}
	})
	listWaiting(t, "10,000, of whom every other has left", func(t *testing.T, r listRoom) {
		leavers := r
		var leave context.CancelFunc
		leavers.ctx, leave = context.WithCancel(r.ctx)
		var calls []listCall
		for range 5000 {
			leavers.pop("a")
			calls = append(calls, r.pop("other", "a"))
		}
		leave()
		for _, element := range listOfNumbers(2500) {
			r.push("a", element)
		}
		r.push("a", listOfNumbers(5000)[2500:]...)
		for i, result := range listResults(calls...) {
			require.Equal(t, "a:"+strconv.Itoa(i), result)
		}
	})
}

func TestBlockedListCallsSeeOnlyWhatWasCommitted(t *testing.T) {
	for name, then := range map[string]func(*seawall.Tx) error{
		"rolled back": func(*seawall.Tx) error { return assert.AnError },
		"popped":      func(tx *seawall.Tx) error { return errOf(tx.LPop("a")) },
		"overwritten": func(tx *seawall.Tx) error { return tx.Set("a", "text", time.Second) },
	} {
		listWaiting(t, name, func(t *testing.T, r listRoom) {
			call := r.pop("a")
			_ = r.Update([]string{"a"}, func(tx *seawall.Tx) error {
				cachetest.Must(tx.RPush("a", "unseen"))
				return then(tx)
			})
			assert.Nil(t, call())
			time.Sleep(time.Second)
			r.push("a", "seen")
			assert.Equal(t, "a:seen", call())
		})
	}
}

func TestWhatWakesABlockedListCall(t *testing.T) {
	for name, fill := range map[string]func(listRoom) error{
		"Rename":    func(r listRoom) error { return r.Rename("from", "a") },
		"Copy":      func(r listRoom) error { return errOf(r.Copy("from", "a", false)) },
		"SortStore": func(r listRoom) error { return errOf(r.SortStore("from", "a", types.SortArgs{})) },
		"LMove":     func(r listRoom) error { return errOf(r.LMove("from", "a", types.Left, types.Left)) },
	} {
		listWaiting(t, name, func(t *testing.T, r listRoom) {
			call := r.pop("a")
			r.push("from", "1", "2")
			require.NoError(t, fill(r))
			assert.Equal(t, "a:1", call())
		})
	}
	listWaiting(t, "a chain of moves", func(t *testing.T, r listRoom) {
		last := r.pop("3000")
		for i := range 3000 {
			r.move(strconv.Itoa(i), strconv.Itoa(i+1))
		}
		r.push("0", "x")
		assert.Equal(t, "3000:x", last())
		assert.Zero(t, cachetest.Must(r.DBSize()))
	})
	listWaiting(t, "a circle of moves", func(t *testing.T, r listRoom) {
		calls := []listCall{r.move("a", "a"), r.move("a", "b"), r.move("b", "a"), r.pop("a")}
		r.push("a", "x")
		assert.Equal(t, []any{"x", "x", "x", "a:x"}, listResults(calls...))
	})
	listWaiting(t, "a move that fails leaves the element to the next", func(t *testing.T, r listRoom) {
		calls := []listCall{r.move("a", "text"), r.pop("a")}
		require.NoError(t, r.Set("text", "", 0))
		r.push("a", "x")
		assert.Equal(t, []any{seawall.ErrWrongType, "a:x"}, listResults(calls...))
	})
	listWaiting(t, "a push from inside a transaction that holds the waiter's other key", func(t *testing.T, r listRoom) {
		call := r.move("a", "b")
		var pushErr error
		require.NoError(t, r.Update([]string{"b"}, func(*seawall.Tx) error {
			_, _, err := r.BLPop(r.ctx, "c")
			assert.ErrorIs(t, err, seawall.ErrReentrant)
			pushErr = errOf(r.RPush("a", "x"))
			return nil
		}))
		if pushErr != nil { // the keys share a shard
			assert.ErrorIs(t, pushErr, seawall.ErrReentrant)
			r.push("a", "x")
		}
		assert.Equal(t, "x", call())
	})
}

func TestHowABlockedListCallEnds(t *testing.T) {
	listWaiting(t, "with its context, and then takes nothing", func(t *testing.T, r listRoom) {
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		timed := listRoom{r.Cache, ctx}.pop("a")
		time.Sleep(time.Second)
		assert.Equal(t, context.DeadlineExceeded, timed())
		r.ctx, cancel = context.WithCancel(r.ctx)
		cancelled := r.pop("a")
		cancel()
		r.push("a", "x")
		assert.Equal(t, context.Canceled, cancelled())
		assert.Equal(t, "x", listAt(r.Cache, "a"))
	})
	listWaiting(t, "when the cache is closed", func(t *testing.T, r listRoom) {
		calls := []listCall{r.pop("a", "b"), r.move("a", "b")}
		require.NoError(t, r.Close())
		assert.Equal(t, []any{seawall.ErrClosed, seawall.ErrClosed, seawall.ErrClosed}, listResults(append(calls, r.pop("a"))...))
	})
}

func TestCancellingBlockedListCallsLosesAndDoublesNothing(t *testing.T) {
	const workers, rounds = 8, 1000
	c, keys := cachetest.Open(t, seawall.Options{}), []string{"a", "b", "c"}
	var (
		wg  sync.WaitGroup
		got [workers][]string
	)
	for w := range workers {
		wg.Go(func() {
			r := rand.New(rand.NewPCG(uint64(w), 0))
			for i := range rounds {
				ctx, cancel := context.WithCancel(t.Context())
				from, other, to, pause := keys[r.IntN(3)], keys[r.IntN(3)], keys[r.IntN(3)], r.IntN(4)
				wg.Go(func() { cachetest.Must(c.RPush(to, strconv.Itoa(w*rounds+i))) })
				wg.Go(func() {
					for range pause {
						runtime.Gosched()
					}
					cancel()
				})
				if i%8 == 0 {
					_, _ = c.BLMove(ctx, from, other, types.Left, types.Right)
				} else if _, element, err := c.BLPop(ctx, from, other); err == nil {
					got[w] = append(got[w], element)
				}
			}
		})
	}
	wg.Wait()
	all := slices.Concat(got[:]...)
	for _, key := range keys {
		all = append(all, cachetest.Must(c.LRange(key, 0, -1))...)
	}
	assert.Equal(t, slices.Sorted(slices.Values(listOfNumbers(workers*rounds))), slices.Sorted(slices.Values(all)))
}
