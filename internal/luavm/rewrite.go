package luavm

import (
	"crypto/rand"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	maxSyntaxDepth = 1000
	tooDeep        = "chunk has too many syntax levels"
	maxLocals      = 200
	// The library searches a list for every constant, and allocates 20 kB for
	// every function. Effort counts the steps of the first, and bounds both.
	maxEffort      = 300_000_000
	functionEffort = 30_000
)

// rewriter turns a syntax tree into one that gopher-lua compiles correctly.
// It refuses a tree by panicking with the reason.
type rewriter struct {
	sites     []site
	operators map[string]lua.LGFunction // by the string constant that stands for each
	prefix    string                    // of those constants; no script can know it
	scope     *scope
	line      int
	depth     int
	effort    int
}

// site is a place in the source. A node's line is replaced by the index of its
// site, which the compiler then records for each instruction.
type site struct {
	line     int
	operands []string
}

// scope is the state of the function being rewritten.
type scope struct {
	outer     *scope
	locals    []string
	constants map[string]struct{}
	closures  int // so far
	loopStart int // closures when the innermost loop began
}

func (r *rewriter) siteAt(id int) site { return r.sites[min(max(id, 0), len(r.sites)-1)] }

// at places node on the current line.
func at[N ast.PositionHolder](r *rewriter, node N, operands ...string) N {
	if last := r.sites[len(r.sites)-1]; last.line != r.line || len(last.operands)+len(operands) > 0 {
		r.sites = append(r.sites, site{r.line, operands})
	}
	node.SetLine(len(r.sites) - 1)
	node.SetLastLine(len(r.sites) - 1)
	return node
}

// descend moves to node; the caller defers ascend with the result.
func (r *rewriter) descend(node ast.PositionHolder) (outerLine int) {
	outerLine = r.line
	if node.Line() > 0 {
		r.line = node.Line()
	}
	if r.depth++; r.depth > maxSyntaxDepth {
		panic(tooDeep)
	}
	return outerLine
}

func (r *rewriter) ascend(outerLine int) {
	r.depth--
	if r.depth > 0 {
		r.line = outerLine
	}
}

func (r *rewriter) exert(effort int) {
	if r.effort += effort; r.effort > maxEffort {
		panic("chunk has too many constants or functions")
	}
}

func (r *rewriter) declare(names ...string) {
	if r.scope.locals = append(r.scope.locals, names...); len(r.scope.locals) > maxLocals {
		panic("function has more than 200 local variables")
	}
}

// kind tells whether a variable is a local, an upvalue or a global.
func (r *rewriter) kind(name string) string {
	kind := "local"
	for s := r.scope; s != nil; s, kind = s.outer, "upvalue" {
		if r.exert(len(s.locals)); slices.Contains(s.locals, name) {
			return kind
		}
	}
	return "global"
}

func (r *rewriter) chunk(stmts []ast.Stmt) []ast.Stmt {
	r.line, r.prefix, r.operators = 1, rand.Text(), map[string]lua.LGFunction{}
	r.scope = &scope{constants: map[string]struct{}{}}
	return r.block(stmts)
}

// block rewrites statements in a scope of their own, which starts with names.
func (r *rewriter) block(stmts []ast.Stmt, names ...string) []ast.Stmt {
	defer r.closeBlock(len(r.scope.locals))
	r.declare(names...)
	return r.statements(stmts)
}

func (r *rewriter) closeBlock(locals int) { r.scope.locals = r.scope.locals[:locals] }

func (r *rewriter) statements(stmts []ast.Stmt) []ast.Stmt {
	for i, s := range stmts {
		stmts[i] = r.statement(s)
	}
	return stmts
}

func (r *rewriter) statement(stmt ast.Stmt) ast.Stmt {
	defer r.ascend(r.descend(stmt))
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return r.assignment(s)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
			s.Func.ParList.Names = append([]string{"self"}, s.Func.ParList.Names...)
		}
		return r.assignment(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{s.Func}})
	case *ast.LocalAssignStmt:
		r.localAssignment(s)
	case *ast.FuncCallStmt:
		s.Expr = r.expression(s.Expr)
	case *ast.ReturnStmt:
		r.expressions(s.Exprs)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expression(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.WhileStmt:
		s.Condition = r.expression(s.Condition)
		s.Stmts = r.loop(s.Stmts, nil)
	case *ast.RepeatStmt:
		s.Stmts = r.loop(s.Stmts, &s.Condition)
	case *ast.NumberForStmt:
		s.Init, s.Limit = r.bound(s.Init, "initial value"), r.bound(s.Limit, "limit")
		if s.Step != nil {
			s.Step = r.bound(s.Step, "step")
		}
		s.Stmts = r.loop(s.Stmts, nil, s.Name)
	case *ast.GenericForStmt:
		// The library pads the expressions to the number of names, not to three.
		r.expressions(s.Exprs)
		if len(s.Exprs) > 1 || !isMultiple(s.Exprs[0]) {
			s.Exprs = []ast.Expr{r.operator("values", opValues, s.Exprs)}
			s.Exprs[0].(*ast.FuncCallExpr).AdjustRet = false
		}
		s.Stmts = r.loop(s.Stmts, nil, s.Names...)
	case *ast.BreakStmt:
		return r.exit()
	default:
		panic("'=' expected near 'goto'")
	}
	return at(r, stmt)
}

// localAssignment keeps "local f = function" from seeing itself, as the library
// would let it. The parser gives a last line only to "local function f".
func (r *rewriter) localAssignment(s *ast.LocalAssignStmt) {
	if s.LastLine() != 0 {
		r.declare(s.Names...)
		r.expressions(s.Exprs)
		return
	}
	r.expressions(s.Exprs)
	r.declare(s.Names...)
	if len(s.Exprs) == 1 {
		if _, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
			s.Exprs = append(s.Exprs, at(r, &ast.NilExpr{}))
		}
	}
}

const loopMarker = "(loop)"

// loop rewrites a body and the condition after it, if any. The marker that it
// declares serves exit, and keeps the body from starting with a jump, which
// the library's jump threading would misread.
func (r *rewriter) loop(body []ast.Stmt, until *ast.Expr, names ...string) []ast.Stmt {
	defer r.closeBlock(len(r.scope.locals))
	outerStart := r.scope.loopStart
	r.scope.loopStart = r.scope.closures
	r.declare(names...)
	body = append([]ast.Stmt{r.local([]string{loopMarker})}, r.statements(body)...)
	if until != nil {
		*until = r.expression(*until)
	}
	r.scope.loopStart = outerStart
	return body
}

// exit returns a break. The library closes upvalues on a break only if one is
// in the loop's outermost block, so after any closure one is put there.
func (r *rewriter) exit() ast.Stmt {
	stmt := at(r, &ast.BreakStmt{})
	if r.scope.closures == r.scope.loopStart {
		return stmt
	}
	r.exert(functionEffort)
	use := at(r, &ast.ReturnStmt{Exprs: []ast.Expr{r.variable(loopMarker)}})
	capture := at(r, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{use}})
	return r.do(r.local([]string{temporary(0)}, capture), stmt)
}

// bound rewrites a bound of a numeric for, which may be a numeric string.
func (r *rewriter) bound(e ast.Expr, role string) ast.Expr {
	switch e := r.expression(e).(type) {
	case *ast.NumberExpr, *ast.UnaryLenOpExpr:
		return e
	default:
		return r.operator("bound", opBound, []ast.Expr{e, r.text(role)})
	}
}

// assignment evaluates everything into temporaries before it stores anything,
// as the library writes a local as soon as it has a value, or part of one.
func (r *rewriter) assignment(s *ast.AssignStmt) ast.Stmt {
	single := len(s.Lhs) == 1 && len(s.Rhs) == 1
	var names []string
	var values []ast.Expr
	hold := func(e ast.Expr) ast.Expr {
		if single {
			return e
		}
		names, values = append(names, temporary(len(names))), append(values, e)
		return r.variable(names[len(names)-1])
	}
	objects := make([]string, len(s.Lhs))
	for i, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			objects[i] = r.describe(field.Object)
			field.Object = hold(r.expression(field.Object))
			field.Key = hold(r.expression(field.Key))
		}
	}
	r.expressions(s.Rhs)
	if _, isField := s.Lhs[0].(*ast.AttrGetExpr); single && (isField || isDirect(s.Rhs[0])) {
		return r.store(s.Lhs[0], objects[0], s.Rhs[0])
	}
	var stores []ast.Stmt
	for i, target := range s.Lhs {
		names = append(names, temporary(len(names)))
		stores = append(stores, r.store(target, objects[i], r.variable(names[len(names)-1])))
	}
	stores = append(stores, r.local(names, append(values, s.Rhs...)...))
	slices.Reverse(stores)
	return r.do(stores...)
}

// isDirect reports whether the library writes the value of e in one last step.
func isDirect(e ast.Expr) bool {
	switch e.(type) {
	case *ast.FuncCallExpr, *ast.LogicalOpExpr, *ast.Comma3Expr, *ast.TableExpr:
		return false
	}
	return true
}

func (r *rewriter) store(target ast.Expr, object string, value ast.Expr) ast.Stmt {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		args := []ast.Expr{field.Object, field.Key, one(value)}
		return at(r, &ast.FuncCallStmt{Expr: r.operator("store", opStore, args, object)})
	}
	if r.kind(target.(*ast.IdentExpr).Value) == "global" {
		return at(r, &ast.FuncCallStmt{Expr: r.operator("global", opStoreGlobal, []ast.Expr{value})})
	}
	return at(r, &ast.AssignStmt{Lhs: []ast.Expr{at(r, target)}, Rhs: []ast.Expr{value}})
}

func temporary(i int) string { return "(" + strconv.Itoa(i) + ")" }

func (r *rewriter) variable(name string) ast.Expr { return at(r, &ast.IdentExpr{Value: name}) }

func (r *rewriter) local(names []string, values ...ast.Expr) ast.Stmt {
	return at(r, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func (r *rewriter) do(stmts ...ast.Stmt) ast.Stmt { return at(r, &ast.DoBlockStmt{Stmts: stmts}) }
