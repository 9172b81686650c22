package main

import (
	"math/rand/v2"
	"strings"

	"github.com/seawall/seawall"
	lua "github.com/seawall/seawall/script"
)

const (
	limiterSource = "if redis.call('INCR', KEYS[1]) > tonumber(ARGV[1]) then return 0 end return 1"
	limiterLimit  = "1000000000"
)

func luaRow(s settings) row {
	entrants := wireEntrants(s, redisPipeline, func(server redisServer) ([]string, error) {
		digest, err := server.do([]string{"FLUSHALL"}, []string{"SCRIPT", "LOAD", limiterSource})
		return []string{"EVALSHA", strings.TrimSpace(digest), "1", randomKey, limiterLimit}, err
	})
	entrants[0] = entrant{name: seawallName, prepare: func() ([]step, error) {
		cache, err := seawall.Open(seawall.Options{})
		if err != nil {
			return nil, err
		}
		limiter, keys := lua.MustCompile(limiterSource), benchmarkKeys(s.FewKeys)
		caller := func(seed uint64) step {
			random := rand.New(rand.NewPCG(seed, 0))
			return func() tally {
				t := tally{Ops: redisPipeline}
				for range t.Ops {
					i := random.IntN(len(keys))
					result, err := limiter.Run(cache.Commands, keys[i:i+1], limiterLimit)
					allowed, _ := result.Bool()
					t.check(err == nil && allowed)
				}
				return t
			}
		}
		return []step{caller(1), caller(2)}, nil
	}}
	return row{"Protocol, a short Lua script in-process", entrants, "%.3fM/s", timesFaster(1, redisName).and(timesFaster(10, miniredisName))}
}
