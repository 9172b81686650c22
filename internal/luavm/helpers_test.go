package luavm_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"go.uber.org/goleak"

	"github.com/seawall/seawall/internal/luavm"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func sealed() *luavm.VM {
	vm := luavm.New()
	vm.Seal()
	return vm
}

func load(t testing.TB, vm *luavm.VM, source string) *lua.LFunction {
	t.Helper()
	proto, err := luavm.Compile("user_script", source)
	require.NoError(t, err)
	return vm.L.NewFunctionFromProto(proto)
}

func run(t testing.TB, vm *luavm.VM, source string) (lua.LValue, error) {
	t.Helper()
	vm.Reset()
	return vm.Call(load(t, vm, source))
}
