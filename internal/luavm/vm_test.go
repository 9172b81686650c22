package luavm_test

import (
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/luavm"
)

func result(t *testing.T, vm *luavm.VM, source string) string {
	t.Helper()
	value, err := run(t, vm, source)
	require.NoError(t, err)
	return value.String()
}

func TestDefinedTablesAreReadOnlyAndSetOnesAreNot(t *testing.T) {
	vm := luavm.New()
	outer := vm.L.NewTable()
	outer.RawSetString("inner", vm.L.NewTable())
	vm.Define("lib", outer)
	vm.Seal()
	vm.Set("KEYS", vm.L.NewTable())

	for _, source := range []string{"lib.inner.x = 1", "table.sort(lib)", "table.remove(lib)", "os.clock = nil", "KEYS = {}"} {
		_, err := run(t, vm, source)
		require.ErrorContains(t, err, "Attempt to modify a readonly table", source)
	}
	assert.Equal(t, "k", result(t, vm, "KEYS[1] = 'k' return KEYS[1]"))
	assert.Equal(t, "clock", result(t, vm, "assert(os.clock() >= 0 and not next(os, 'clock')) return (next(os))"))
}

func TestResetForgetsSettingsAndSeed(t *testing.T) {
	vm := sealed()
	seeded := result(t, vm, "math.randomseed(1) return math.random()")
	result(t, vm, "cjson.encode_number_precision(2) math.randomseed(1)")
	assert.NotEqual(t, seeded, result(t, vm, "return math.random()"))
	assert.Equal(t, "1.2345", result(t, vm, "return cjson.encode(1.2345)"))
}

func TestAnErrorTellsWhereItWasRaised(t *testing.T) {
	_, err := run(t, sealed(), "local function f()\n\terror({})\nend\nf()")
	raised, ok := errors.AsType[*luavm.Error](err)
	require.True(t, ok)
	assert.Equal(t, lua.LTTable, raised.Value.Type())
	assert.Equal(t, "user_script", raised.Source)
	assert.Equal(t, 2, raised.Line)

	_, err = run(t, sealed(), "local t = {\n1,\n2}\nreturn t[1] +\nt[2],\nt.x.y")
	assert.EqualError(t, err, "user_script:6: attempt to index field 'x' (a nil value)")
}

func TestASyntaxErrorTellsItsLine(t *testing.T) {
	_, err := luavm.Compile("chunk", "local a\nreturn +")
	require.EqualError(t, err, "chunk:2: unexpected symbol near '+'")
	_, err = luavm.Compile("chunk", "local a = b.c\n\nbreak")
	require.EqualError(t, err, "chunk:3: no loop to break")
}

func TestAPanicInGoBecomesAnError(t *testing.T) {
	vm := sealed()
	vm.Set("fail", vm.L.NewFunction(func(*lua.LState) int { panic("broken") }))
	_, err := run(t, vm, "fail()")
	require.EqualError(t, err, "broken")
	assert.Equal(t, "1", result(t, vm, "return 1"))
}

func TestCoroutinesEndWithTheRun(t *testing.T) {
	vm := sealed()
	thread, err := run(t, vm, "local co = coroutine.create(function() coroutine.yield() end) coroutine.resume(co) return co")
	require.NoError(t, err)
	vm.Set("co", thread)
	assert.Equal(t, "dead", result(t, vm, "return coroutine.status(co)"))
}

func TestVMsShareAProgram(t *testing.T) {
	proto, err := luavm.Compile("shared", "local t = {} for i = 1, 100 do t[i] = i % 7 .. '' end return #t")
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			vm := sealed()
			n, err := vm.Call(vm.L.NewFunctionFromProto(proto))
			assert.NoError(t, err)
			assert.Equal(t, lua.LNumber(100), n)
		})
	}
	group.Wait()
}

func TestNumbersKeepTheirSignsAsText(t *testing.T) {
	for want, f := range map[string]float64{"-0": math.Copysign(0, -1), "-nan": math.Copysign(math.NaN(), -1), "-1e+14": -1e14} {
		got, _ := luavm.ToString(lua.LNumber(f))
		assert.Equal(t, want, got)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		sealed()
	}
}

func BenchmarkRun(b *testing.B) {
	for name, source := range map[string]string{
		"return": "return 1",
		"short":  "local n = tonumber('41') + 1 if n > math.max(1, 2) then return 'key:' .. n end",
		"pcall":  "return pcall(type, 1)",
		"json":   `return cjson.encode(cjson.decode('{"a":[1,2,3],"b":"text"}'))`,
	} {
		b.Run(name, func(b *testing.B) {
			vm := sealed()
			vm.L.SetContext(b.Context())
			fn := load(b, vm, source)
			for b.Loop() {
				vm.Reset()
				if _, err := vm.Call(fn); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
