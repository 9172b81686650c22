package luavm_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/seawall/seawall/internal/luavm"
)

// requireNoPanic checks that an error is not a panic of Go's that the VM caught.
func requireNoPanic(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		require.NotRegexp(t, `^(user_script:\d+: )?(runtime error|interface conversion|reflect)`, err.Error())
	}
}

// FuzzCodecs decodes its input with each codec, and checks that what decodes survives a round trip.
func FuzzCodecs(f *testing.F) {
	f.Add(`{"a":[1,-2.5e3,null,true,"\u00e9\ud83d\ude00\n"],"b":{}}`, "c0")
	f.Add("\x83\xa1a\x93\x01\xd1\xff\x00\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\x02\xc0\xd9\x01x\xdc\x00\x01\xc3", ">!4bhi3Ld")
	f.Add("\x03abcdef\x00ghijklmnop", "Bc0s<xfI2c2")
	f.Add("[0x1p4,-inf,+1,nan]", " i0T")
	vm := sealed()
	checks := []*lua.LFunction{
		load(f, vm, `local text = cjson.encode(cjson.decode((...)))
			local ok, again = pcall(cjson.decode, text)
			return ok and cjson.encode(again) == text`),
		load(f, vm, `local _, value = cmsgpack.unpack_one((...))
			return (pcall(cmsgpack.unpack, cmsgpack.pack(value))) or type(value) == 'table'`),
		load(f, vm, `return select('#', cmsgpack.unpack((...))) <= #(...)`),
		load(f, vm, `local data, format = ...
			local values = {struct.unpack(format, data)}
			local position = table.remove(values)
			return position <= #data + 1 and (format:find('c0') ~= nil or #struct.pack(format, unpack(values)) == position - 1)`),
	}
	f.Fuzz(func(t *testing.T, data, format string) {
		for i, check := range checks {
			vm.Reset()
			held, err := vm.Call(check, lua.LString(data), lua.LString(format))
			requireNoPanic(t, err)
			require.True(t, err != nil || held == lua.LTrue, "check %d", i)
		}
	})
}

// FuzzCompile also runs what compiles, as a miscompilation tends to end in a panic.
func FuzzCompile(f *testing.F) {
	for _, program := range programs(f, "testdata/language.txt") {
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, source string) {
		proto, err := luavm.Compile("user_script", source)
		if requireNoPanic(t, err); err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		vm := sealed()
		vm.L.SetContext(ctx)
		_, err = vm.Call(vm.L.NewFunctionFromProto(proto))
		requireNoPanic(t, err)
	})
}
