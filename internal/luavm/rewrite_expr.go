package luavm

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The library stores a constructor's items 50 at a time, and errs at the seams.
const maxItems = 49

func (r *rewriter) expressions(exprs []ast.Expr) {
	for i, e := range exprs {
		exprs[i] = r.expression(e)
	}
}

func (r *rewriter) expression(expr ast.Expr) ast.Expr {
	defer r.ascend(r.descend(expr))
	switch e := expr.(type) {
	case *ast.NumberExpr:
		r.number(e)
	case *ast.StringExpr:
		r.constant(e.Value)
	case *ast.IdentExpr:
		r.constant(e.Value)
	case *ast.AttrGetExpr:
		object := r.describe(e.Object)
		e.Object, e.Key = r.expression(e.Object), r.expression(e.Key)
		return at(r, e, object)
	case *ast.FuncCallExpr:
		return r.call(e)
	case *ast.FunctionExpr:
		r.function(e)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.StringConcatOpExpr:
		return r.concatenation(e)
	case *ast.ArithmeticOpExpr:
		r.exert(r.depth) // the library tries to fold every subtree anew
		left, right := r.describe(e.Lhs), r.describe(e.Rhs)
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
		if e.Operator == "%" {
			return r.operator("modulo", opModulo, []ast.Expr{e.Lhs, one(e.Rhs)}, left, right)
		}
		return at(r, e, left, right)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.tested(e.Lhs), r.expression(e.Rhs)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = r.expression(e.Lhs), r.expression(e.Rhs)
	case *ast.UnaryNotOpExpr:
		e.Expr = r.tested(e.Expr)
	case *ast.UnaryMinusOpExpr:
		return r.unary(e, &e.Expr)
	case *ast.UnaryLenOpExpr:
		return r.unary(e, &e.Expr)
	}
	return at(r, expr)
}

// tested rewrites an operand whose truth is tested. A constant would become a
// bare jump, which the library misreads when a loop jumps back to it.
func (r *rewriter) tested(e ast.Expr) ast.Expr {
	e = r.expression(e)
	if _, constant := e.(ast.ConstExpr); constant {
		return r.operator("values", opValues, []ast.Expr{e})
	}
	return e
}

func (r *rewriter) unary(e ast.Expr, operand *ast.Expr) ast.Expr {
	name := r.describe(*operand)
	*operand = r.expression(*operand)
	return at(r, e, name)
}

// describe returns what an error message calls e, which is not yet rewritten.
func (r *rewriter) describe(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return r.kind(e.Value) + " '" + e.Value + "'"
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return "field '" + key.Value + "'"
		}
		return "field '?'"
	}
	return ""
}

func (r *rewriter) constant(value string) {
	r.scope.constants[value] = struct{}{}
	r.exert(len(r.scope.constants))
}

// number respells a literal, as the library takes 010 for octal and 1e999 for NaN.
func (r *rewriter) number(e *ast.NumberExpr) {
	f, ok := parseNumber(e.Value)
	if !ok {
		panic("malformed number near '" + e.Value + "'")
	}
	e.Value = strconv.FormatFloat(f, 'e', -1, 64)
	r.constant(e.Value)
}

func (r *rewriter) text(s string) ast.Expr {
	r.constant(s)
	return at(r, &ast.StringExpr{Value: s})
}

// operator returns a call of fn with one result. The arguments are already rewritten.
func (r *rewriter) operator(name string, fn lua.LGFunction, args []ast.Expr, operands ...string) ast.Expr {
	r.operators[r.prefix+name] = fn
	return at(r, &ast.FuncCallExpr{Func: r.text(r.prefix + name), Args: args, AdjustRet: true}, operands...)
}

func (r *rewriter) call(e *ast.FuncCallExpr) ast.Expr {
	var operands []string
	if e.Func != nil {
		operands = []string{r.describe(e.Func)}
		e.Func = r.expression(e.Func)
	} else {
		operands = []string{"method '" + e.Method + "'", r.describe(e.Receiver)}
		r.constant(e.Method)
		e.Receiver = r.expression(e.Receiver)
	}
	r.expressions(e.Args)
	return at(r, e, operands...)
}

func (r *rewriter) function(e *ast.FunctionExpr) {
	r.exert(functionEffort)
	r.scope.closures++
	r.scope = &scope{outer: r.scope, constants: map[string]struct{}{}}
	if e.ParList.HasVargs {
		r.declare("arg")
	}
	e.Stmts = r.block(e.Stmts, e.ParList.Names...)
	r.scope = r.scope.outer
}

func (r *rewriter) concatenation(e *ast.StringConcatOpExpr) ast.Expr {
	parts := []ast.Expr{e.Lhs, e.Rhs}
	for {
		rest, ok := parts[len(parts)-1].(*ast.StringConcatOpExpr)
		if !ok {
			break
		}
		parts = append(parts[:len(parts)-1], rest.Lhs, rest.Rhs)
	}
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = r.describe(part)
		parts[i] = one(r.expression(part))
	}
	return r.operator("concat", opConcat, parts, names...)
}

func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	var keyed, items []*ast.Field
	for i, field := range e.Fields {
		if field.Key == nil {
			items = append(items, field)
		} else {
			field.Key = r.key(field.Key)
			keyed = append(keyed, field)
		}
		if field.Value = r.expression(field.Value); field.Key != nil || i < len(e.Fields)-1 {
			one(field.Value)
		}
	}
	if len(items) <= maxItems {
		return at(r, e)
	}
	var parts []ast.Expr
	for fields := range slices.Chunk(items, maxItems) {
		parts = append(parts, at(r, &ast.TableExpr{Fields: fields}))
	}
	for len(parts) > 8 {
		var groups []ast.Expr
		for group := range slices.Chunk(parts, 8) {
			groups = append(groups, r.join(nil, group))
		}
		parts = groups
	}
	return r.join(keyed, parts)
}

func (r *rewriter) join(keyed []*ast.Field, lists []ast.Expr) ast.Expr {
	return r.operator("join", opJoin, append([]ast.Expr{at(r, &ast.TableExpr{Fields: keyed})}, lists...))
}

// key rewrites a key in a constructor, so that a large index is paid for.
func (r *rewriter) key(e ast.Expr) ast.Expr {
	switch key := r.expression(e).(type) {
	case *ast.StringExpr:
		return key
	default:
		return r.operator("key", opKey, []ast.Expr{one(key)})
	}
}

func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// one puts e in parentheses, which cut it to one value.
func one(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return expr
}
