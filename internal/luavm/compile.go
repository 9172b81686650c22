package luavm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

const (
	maxSource   = 4 << 20
	maxUpvalues = 60 // as in Lua 5.1
)

// Compile compiles Lua source; name is the chunk's name in messages, such as
// "user_script". Any number of VMs may run the result at once, each through
// L.NewFunctionFromProto. An error reads "name:line: problem".
func Compile(name, source string) (proto *lua.FunctionProto, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s:1: chunk is longer than %d bytes", name, maxSource)
	}
	if nestsTooDeep(source) {
		return nil, fmt.Errorf("%s:1: %s", name, tooDeep)
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		return nil, syntaxError(name, source, syntax)
	} else if err != nil {
		return nil, fmt.Errorf("%s:1: %w", name, err)
	}
	r := &rewriter{sites: []site{{line: 1}}}
	defer func() {
		if cause := recover(); cause != nil {
			proto, err = nil, fmt.Errorf("%s:%d: %v", name, r.line, cause)
		}
	}()
	proto, err = lua.Compile(r.chunk(chunk), name)
	if refusal, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, r.siteAt(refusal.Line).line, refusal.Message)
	}
	r.link(proto)
	proto.IsVarArg &^= lua.VarArgNeedsArg // or every run would build a table that a chunk cannot name
	return proto, nil
}

// nestsTooDeep spares the parser, which needs hundreds of bytes for each level, what
// the rewriter would refuse. It counts open brackets and blocks, and operators in a row.
func nestsTooDeep(source string) bool {
	const limit = 4 * maxSyntaxDepth
	if len(source) < limit {
		return false
	}
	scanner, lexer := parse.NewScanner(strings.NewReader(source), ""), &parse.Lexer{}
	open, depth := []int{0}, 0 // open holds the depth just inside each bracket
	for depth < limit {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return false
		}
		switch inside := open[len(open)-1]; token.Type {
		case '(', '{', '[', parse.TFunction, parse.TDo, parse.TIf, parse.TRepeat:
			depth++
			open = append(open, depth)
		case ')', '}', ']', parse.TEnd, parse.TUntil:
			open, depth = open[:max(len(open)-1, 1)], max(inside-1, 0)
		case ',', '=', parse.TThen, parse.TWhile:
			depth = inside
		case '+', '-', '*', '/', '%', '^', '#', parse.TNot, parse.T2Comma:
			depth++
		}
	}
	return true
}

func syntaxError(name, source string, e *parse.Error) error {
	line, token, problem := e.Pos.Line, e.Token, e.Message
	if line == parse.EOF {
		line, token = strings.Count(source, "\n")+1, "<eof>"
	}
	switch problem {
	case "syntax error", "Invalid token":
		problem = "unexpected symbol"
	case "parse error":
		problem = "'=' expected"
	case "unterminated string":
		problem = "unfinished string"
	}
	return fmt.Errorf("%s:%d: %s near '%s'", name, line, problem, token)
}

// link undoes the rewriter's disguises: it puts operators in place of their
// names and lines in place of sites. DbgLocals, which the library fills wrongly
// and does not need, then holds the names of operands: see frame.operand.
func (r *rewriter) link(proto *lua.FunctionProto) {
	if len(proto.DbgUpvalues) > maxUpvalues {
		panic(fmt.Sprintf("function has more than %d upvalues", maxUpvalues))
	}
	for i, constant := range proto.Constants {
		if name, ok := constant.(lua.LString); ok && r.operators[string(name)] != nil {
			proto.Constants[i] = &lua.LFunction{IsG: true, GFunction: r.operators[string(name)]}
		}
	}
	proto.DbgLocals = nil
	lines := make([]int, len(proto.Code))
	for pc, id := range proto.DbgSourcePositions {
		at := r.siteAt(id)
		lines[pc] = at.line
		for i, name := range at.operands {
			if name != "" {
				proto.DbgLocals = append(proto.DbgLocals, &lua.DbgLocalInfo{Name: name, StartPc: pc, EndPc: i})
			}
		}
	}
	// The library's slices have kilobytes to spare.
	proto.DbgSourcePositions, proto.Code, proto.DbgCalls = lines, slices.Clone(proto.Code), slices.Clone(proto.DbgCalls)
	for _, inner := range proto.FunctionPrototypes {
		r.link(inner)
	}
}
