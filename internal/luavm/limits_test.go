package luavm_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/luavm"
)

func TestExcessIsAnErrorAndTheVMLivesOn(t *testing.T) {
	const memory, overflow = "not enough memory", "stack overflow"
	vm := sealed()
	for source, want := range map[string]string{
		"local function f() f() end f()":                                                 overflow,
		"local function f(...) f(1, ...) end f()":                                        overflow,
		"return setmetatable({}, {__index = function(t, k) return t[k] end}).x":          overflow,
		"local function f() string.gsub('a', 'a', f) end f()":                            overflow,
		"local function f() error(select(2, pcall(f)), 0) end f()":                       "C stack overflow",
		"local function f() coroutine.wrap(f)() end f()":                                 "C stack overflow",
		"local function f(n) if n == 0 then error('end') end return f(n - 1) end f(1e5)": "end",
		"for i = 1, 1e5 do coroutine.create(function() end) end":                         memory,
		"string.rep('ab', 2^40)":                                                         memory,
		"local s = ('x'):rep(2^22) return " + strings.Repeat("s .. ", 70) + "s":          memory,
		"local t = {} t[6e7] = 1 setmetatable(t, {})":                                    memory,
		"setmetatable({}, {})[6e7] = 1":                                                  memory,
		"return {[6e7] = 1}":                                                             memory,
		"cmsgpack.unpack(('\\145'):rep(1e6))":                                            overflow,
		"cjson.decode_max_depth(1e9) cjson.decode(('['):rep(1e6))":                       "too many nested",
		"cjson.encode_max_depth(1e9) local t = {} t[1] = t cjson.encode(t)":              "excessive nesting",
		"struct.unpack(('i0'):rep(1e5), '')":                                             overflow,
		"string.find(('a'):rep(1e5), ('a?'):rep(1e5))":                                   "pattern too complex",
	} {
		_, err := run(t, vm, source)
		require.ErrorContains(t, err, want, source)
		assert.Equal(t, "2", result(t, vm, "return select(2, pcall(math.abs, -2))"), source)
	}
}

func TestGarbageDoesNotExhaustTheBudget(t *testing.T) {
	assert.Equal(t, "done", result(t, sealed(), "local s = ('x'):rep(2^18) for i = 1, 2200 do local copy = s .. i end return 'done'"))
}

func TestATableForgetsItsRemovedKeys(t *testing.T) {
	for _, key := range []string{"'k' .. i", "i + 0.5", "i + 5000"} {
		got, err := run(t, sealed(), `local function key(i) return `+key+` end
			local t = {1, nil, 3, first = 4}
			for i = 1, 5000 do t[key(i)] = i t[key(i - 2)] = nil end
			local values = {}
			for _, v in pairs(t) do values[#values + 1] = v end
			assert(table.concat(values, ' ') == '1 3 4 4999 5000' and t[key(5000)] == 5000)
			return t`)
		require.NoError(t, err, key)
		assert.Less(t, luavm.Fields(got.(*lua.LTable)), 500, key)
	}
}

// countdown is a context that ends once it has been asked often enough.
type countdown struct {
	context.Context //nolint:containedctx // it is one
	cancel          context.CancelFunc
	left            int
}

func (c *countdown) Done() <-chan struct{} {
	if c.left--; c.left == 0 {
		c.cancel()
	}
	return c.Context.Done()
}

func TestTheContextEndsAnyRun(t *testing.T) {
	for _, source := range []string{
		"while true do end",
		"while true do pcall(function() while true do end end) end",
		"return pcall(function() while true do end end)",
		"return xpcall(error, function() while true do end end)",
		"return coroutine.resume(coroutine.create(function() while true do end end))",
		"return pcall(string.find, ('a'):rep(99), ('a*'):rep(99) .. 'b')",
		"return ('('):rep(1e6):gsub('%b()', '')",
		"table.insert({}, -1e9, 1)",
		"local t = {} for i = 1, 15 do t = {t, t, t, t, t} end cmsgpack.pack(t)",
		"local t = {} for i = 1, 15 do t = {t, t, t, t, t} end cjson.encode(t)",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		vm := sealed()
		vm.L.SetContext(&countdown{ctx, cancel, 300})
		_, err := run(t, vm, source)
		require.ErrorContains(t, err, context.Canceled.Error(), source)
		vm.L.RemoveContext()
		assert.Equal(t, "true", result(t, vm, "return pcall(function() end)"), source)
	}
}

func TestCompileRefusesExcess(t *testing.T) {
	var constants strings.Builder
	for i := range 50000 {
		fmt.Fprintf(&constants, "%d,", i)
	}
	for _, c := range []struct{ source, want string }{
		{"return " + strings.Repeat("(", 1e6), "too many syntax levels"},
		{"return " + strings.Repeat("not ", 1e5) + "1", "too many syntax levels"},
		{"return 1" + strings.Repeat("+1", 1e6), "too many syntax levels"},
		{"return a" + strings.Repeat(".a", 1e4), "too many syntax levels"},
		{strings.Repeat("do ", 1e5), "too many syntax levels"},
		{strings.Repeat("local a ", 201), "more than 200 local variables"},
		{"return {" + constants.String() + "}", "too many constants"},
		{strings.Repeat(" ", 5<<20), "chunk is longer"},
	} {
		_, err := luavm.Compile("user_script", c.source)
		require.ErrorContains(t, err, c.want, c.source[:20])
	}
}

func TestALongFlatScriptCompiles(t *testing.T) {
	source := "local n = 0 " + strings.Repeat("if -n < 1 then n = n + math.abs(-1) end ", 5000) + "return n"
	assert.Equal(t, "5000", result(t, sealed(), source))
}
