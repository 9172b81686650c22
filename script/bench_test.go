package script_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
	"github.com/seawall/seawall/script"
)

func BenchmarkRun(b *testing.B) {
	cache := cachetest.Open(b, seawall.Options{})
	var users []string
	for i := range 1000 {
		cachetest.Must(cache.RPush("list", "element:"+strconv.Itoa(i)))
		users = append(users, fmt.Sprintf(`{"id":%d,"name":"user %d","score":%d.5,"tags":["red","green"],"active":true,"city":"Rotterdam"}`, i, i, i))
	}
	document := "[" + strings.Join(users[:100], ",") + "]" // 10 KB
	for _, shape := range []struct{ name, key, arg, source string }{
		{"limiter", "n", "1000000000", "if redis.call('INCR', KEYS[1]) > tonumber(ARGV[1]) then return 0 end return 1"},
		{"lock", "lock", "token", "if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', 30000) then return redis.call('DEL', KEYS[1]) end"},
		{"GET", "lock", "", "return redis.call('GET', KEYS[1])"},
		{"SET", "k", "value", "return redis.call('SET', KEYS[1], ARGV[1])"},
		{"1000 SET", "k", "", "for i = 1, 1000 do redis.call('SET', KEYS[1], i) end"},
		{"1000 HINCRBY", "h", "", "local sum = 0 for i = 1, 1000 do sum = sum + redis.call('HINCRBY', KEYS[1], 'f' .. i, 1) end return sum"},
		{"1000 elements", "list", "", "return redis.call('LRANGE', KEYS[1], 0, -1)"},
		{"arithmetic", "k", "", "local t, sum = {}, 0 for i = 1, 1000 do t[i] = i * 2 end for _, n in ipairs(t) do sum = sum + n % 7 end return sum"},
		{"decode", "k", document, "return #cjson.decode(ARGV[1])"},
		{"decode and encode", "k", document, "return cjson.encode(cjson.decode(ARGV[1]))"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			s, keys := script.MustCompile(shape.source), []string{shape.key}
			b.ReportAllocs()
			for b.Loop() {
				cachetest.Must(s.Run(cache.Commands, keys, shape.arg))
			}
		})
	}
}
