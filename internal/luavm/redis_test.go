package luavm_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall/internal/redistest"
)

// harness runs a program and returns its results, or its error, as one string.
const harness = `local function program(...) %s
end
local function show(v, depth)
	if type(v) == 'string' then return '"' .. v .. '"' end
	if type(v) == 'number' then return v ~= v and 'nan' or string.format('%%.17g', v) end
	if type(v) == 'function' or type(v) == 'thread' or type(v) == 'table' and depth > 5 then return type(v) end
	if type(v) ~= 'table' then return tostring(v) end
	local fields = {}
	for key, value in pairs(v) do fields[#fields + 1] = show(key, depth + 1) .. '=' .. show(value, depth + 1) end
	table.sort(fields)
	return '{' .. table.concat(fields, ' ') .. '}'
end
local function all(...)
	local shown = {}
	for i = 1, select('#', ...) do shown[i] = show(select(i, ...), 0) end
	return table.concat(shown, ', ')
end
return all(pcall(program, 1, nil, 'three'))`

// programs reads a file with a program on each line.
func programs(t testing.TB, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "--")
	})
}

func compareWithRedis(t *testing.T, programs []string) {
	t.Helper()
	redis, vm := redistest.Dial(t, redistest.Start(t), 2), sealed()
	for _, program := range programs {
		source := fmt.Sprintf(harness, program)
		got, err := run(t, vm, source)
		require.NoError(t, err, program)
		assert.Equal(t, redis.Do("EVAL", source, "0").Text, got.String(), program)
	}
}

func TestProgramsBehaveAsInRedis(t *testing.T) {
	t.Setenv("LC_ALL", "C") // Redis compares strings by its locale
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { compareWithRedis(t, programs(t, path)) })
	}
}

func TestLongConstructorsBehaveAsInRedis(t *testing.T) {
	var all []string
	for _, n := range []int{48, 49, 50, 51, 100, 400, 26000} {
		for _, tail := range []string{"", "x = 1", "x = tostring(1)", "...", "unpack({7, 8})", "x = 1, y = 2, 9"} {
			all = append(all, fmt.Sprintf("local t = {%s %s} return t.x, t[1], unpack(t, %d, %d)", strings.Repeat("5,", n), tail, n-1, n+4))
		}
	}
	compareWithRedis(t, all)
}

// grammar expands a template at random: each ‹name› becomes one of its rule's choices.
// From a certain depth on that is the first, which must lead to an end.
type grammar map[string][]string

func (g grammar) expand(r *rand.Rand, template string, depth int) string {
	before, rest, found := strings.Cut(template, "‹")
	if !found {
		return template
	}
	name, after, _ := strings.Cut(rest, "›")
	choice := g[name][0]
	if depth > 0 || !strings.Contains(strings.Join(g[name], ""), "‹") {
		choice = g[name][r.IntN(len(g[name]))]
	}
	return before + g.expand(r, choice, depth-1) + g.expand(r, after, depth)
}

func (g grammar) sample(template string, n, depth int) []string {
	r, all := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range all {
		all[i] = g.expand(r, template, depth)
	}
	return all
}

func TestRandomProgramsBehaveAsInRedis(t *testing.T) {
	g := grammar{
		"v":    {"a", "b", "c", "p", "u", "t.x", "t[1]"},
		"atom": {"a", "b", "c", "p", "u", "t.x", "t[1]", "nil", "true", "false", "1", "2", "'s'"},
		"e": {
			"‹atom›", "‹atom›", "‹e› and ‹e›", "‹e› or ‹e›", "(‹e› and ‹e›)", "(‹e› or ‹e›)", "not ‹e›", "(‹e› == ‹e›)", "(‹e› ~= ‹e›)",
			"id(‹list›)", "(id(‹list›))", "(...)", "({‹list›})[1]", "({k = ‹e›}).k", "(n(‹e›) + n(‹e›))", "(n(‹e›) < 2)",
			"(n(‹e›) .. n(‹e›))", "(function(...) return ‹e› end)()", "t:m(‹e›)", "(n(‹e›) % 2)", "-n(‹e›)",
		},
		"list": {"‹e›", "‹e›, ‹e›", "‹e›, ‹e›, ‹e›"},
		"s": {
			"‹v› = ‹e›;", "‹v› = ‹e›;", "‹v›, ‹v› = ‹list›;", "‹v›, ‹v›, ‹v› = ‹list›;", "‹s› ‹s›", "‹s› ‹s›", "local a, b = ‹list›;", "local c = ‹e›;",
			"if ‹e› then ‹s› end", "if ‹e› then ‹s› elseif ‹e› then ‹s› else ‹s› end", "do ‹s› end", "for i = 1, 2 do ‹body› end",
			"for _, c in ipairs({1, 2}) do ‹body› end", "for b in next, {1, 2} do ‹body› end",
			"while ‹e› do ‹s› if tick() then break end end", "repeat ‹s› until tick() or ‹e›;",
			"fs[#fs + 1] = function() return a, b, c end;", "pcall(function(...) ‹s› error('x') end);",
		},
		"body": {"‹s›", "‹s› break", "if ‹e› then ‹s› break end ‹s›"},
	}
	compareWithRedis(t, g.sample(strings.ReplaceAll(`local u, t, fs, ticks = 7, {m = function(_, x) return x end}, {}, 0
		local function id(...) return ... end
		local function n(x) return tonumber(x) or 3 end
		local function tick() ticks = ticks + 1 return ticks > 3 end
		local function f(p, ...) local a, b, c = 1, false, nil; ‹s› ‹s› ‹s› return a, b, c, p, ‹list› end
		local results = {f(4, 5, 6)}
		for i, g in ipairs(fs) do fs[i] = {g()} end
		return results, u, t, fs`, "\n", " "), 500, 4))
}

func TestRandomPatternsAndFormatsBehaveAsInRedis(t *testing.T) {
	g := grammar{
		"class":     {"a", "b", ".", "%a", "%d", "%S", "%p", "[ab]", "[^a]", "[a-c1]", "[%d(]", "[]]", "%(", " "},
		"p":         {"‹class›", "‹class›*", "‹class›+", "‹class›-", "‹class›?", "‹p›‹p›", "‹p›‹p›", "(‹p›)", "()", "%b()", "%f[%a]", "%1", "^‹p›", "‹p›$"},
		"subject":   {"", "aab ab", "(a(b)1) c]", "a1b22 ba"},
		"flag":      {"", "", "-", "+", " ", "#", "0"},
		"width":     {"", "1", "12"},
		"precision": {"", ".", ".0", ".3", ".17"},
		"verb":      {"d", "i", "u", "x", "X", "o", "e", "E", "f", "g", "G", "s"},
		"number":    {"0", "1", "-1", "255.5", "1e15", "-1e-7", "0.0001", "123456789", "1/0", "2^63", "100000"},
	}
	compareWithRedis(t, slices.Concat(
		g.sample(`local s, p = '‹subject›', '‹p›‹p›' return {s:find(p)}, {s:match(p, 2)}, {s:gmatch(p)()}, s:gsub(p, '<%1>')`, 600, 3),
		g.sample(`return string.format('%‹flag›‹flag›‹width›‹precision›‹verb›', ‹number›)`, 600, 1),
	))
}
