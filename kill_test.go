package seawall_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/internal/racetest"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/types"
)

const victimVariable = "SEAWALL_VICTIM"

// A victim is a process that writes until it is killed. Each of its writers has keys of its own and a fixed series of
// operations, and acknowledges each with a byte.
type victim struct {
	Dir  string
	Sync persist.Sync
	Done [3]int // operations, by writer
}

// operate does a writer's nth operation.
func operate(c *seawall.Cache, writer, n int) (err error) {
	random := rand.New(rand.NewPCG(uint64(writer), uint64(n)))
	own := func(name string) string { return fmt.Sprint(writer, ":", name) }
	text, member := strconv.Itoa(n), strconv.Itoa(random.IntN(400))
	switch random.IntN(10) {
	case 0, 1:
		err = c.Set(own(member), strings.Repeat(text, random.IntN(1000)), 0)
	case 2:
		_, err = c.Del(own(member))
	case 3:
		_, err = c.Incr(own("count"))
	case 4:
		_, err = c.HIncrBy(own("hash"), member, 1)
	case 5:
		_, err = c.ZIncrBy(own("zset"), 1, member)
	case 6:
		_, err = c.XAddArgs(own("stream"), types.XAddArgs{ID: types.XID{Ms: uint64(n + 1)}, Trim: types.XTrimArgs{MaxLen: 150}}, "n", text)
	case 7:
		_, err = c.Append(own("text"), text)
	default:
		err = c.Update([]string{own("list"), own("set")}, func(tx *seawall.Tx) error {
			if must(tx.RPush(own("list"), text)) > 200 {
				must(tx.SRem(own("set"), must(tx.LPop(own("list")))))
			}
			_, err := tx.SAdd(own("set"), text)
			return err
		})
	}
	return err
}

// live returns only if a call fails.
func (v victim) live() error {
	c, err := seawall.Open(seawall.Options{Dir: v.Dir, Persist: persist.Options{Sync: v.Sync}, Logger: quiet})
	if err != nil {
		return err
	}
	failure := make(chan error)
	repeat := func(f func() error) {
		go func() {
			for {
				if err := f(); err != nil {
					failure <- err
				}
			}
		}()
	}
	for writer, n := range v.Done {
		repeat(func() error {
			if err := operate(c, writer, n); err != nil {
				return err
			}
			n++
			_, err := os.Stdout.Write([]byte{byte(writer)})
			return err
		})
	}
	repeat(func() error {
		time.Sleep(rand.N(10 * time.Millisecond))
		return c.Save()
	})
	return <-failure
}

// kill runs the victim for a while after its first acknowledgement, or after its start if early, and returns them all.
func (v victim) kill(t *testing.T, test string, early bool, lifetime time.Duration) (acks []byte) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
	child.Env = append(os.Environ(), victimVariable+"="+string(must(json.Marshal(v))))
	var complaints bytes.Buffer
	child.Stderr = &complaints
	out := must(child.StdoutPipe())
	require.NoError(t, child.Start())
	if !early {
		acks = must(io.ReadAll(io.LimitReader(out, 1)))
	}
	time.AfterFunc(lifetime, func() { _ = child.Process.Kill() })
	acks = append(acks, must(io.ReadAll(out))...)
	require.Error(t, child.Wait())
	require.Empty(t, complaints.String())
	return acks
}

func TestKilledProcessesLoseNoWriteAndRepeatNone(t *testing.T) {
	if job := os.Getenv(victimVariable); job != "" {
		var v victim
		panic(errors.Join(json.Unmarshal([]byte(job), &v), v.live()))
	}
	test := t.Name()
	for name, policy := range syncPolicies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v, model := victim{Dir: t.TempDir(), Sync: policy}, cachetest.Open(t, seawall.Options{})
			advance := func(writer int) {
				require.NoError(t, operate(model, writer, v.Done[writer]))
				v.Done[writer]++
			}
			random := rand.New(rand.NewPCG(uint64(policy), 0))
			for round := range max(10, 30/racetest.Thinning) {
				for _, writer := range v.kill(t, test, round%5 == 4, time.Duration(random.IntN(40_000))*time.Microsecond) {
					advance(int(writer))
				}
				// Looking at a copy leaves the wreck for the next victim to recover, and perhaps be killed in.
				c := must(seawall.Open(seawall.Options{Dir: copyOf(t, v.Dir), Logger: quiet}))
				for writer := range v.Done {
					own := fmt.Sprint(writer, ":*")
					got := contents(c, own)
					if !maps.Equal(got, contents(model, own)) {
						advance(writer) // it was done, but not yet acknowledged
						require.Equal(t, contents(model, own), got, "round %d, after %v operations", round, v.Done)
					}
				}
				require.NoError(t, c.Close())
			}
			t.Log("operations:", v.Done)
		})
	}
}
