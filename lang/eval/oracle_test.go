package eval_test

import (
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// The oracle is expr's own VM, patched to be safe. It shares no code with
// packages eval and value. An integer is an int and any other number an exact.
// What would suspend a rule panics, which the VM turns into an error.

type exact struct{ rat *big.Rat }

type oracle struct {
	program *vm.Program
	names   []string
}

func newOracle(source string) (*oracle, error) {
	o := new(oracle)
	options := []expr.Option{expr.Optimize(false), expr.Patch(o)}
	for name, run := range safeFunctions() {
		options = append(options, expr.Function("safe "+name, func(args ...any) (any, error) { return run(args), nil }))
	}
	var err error
	o.program, err = expr.Compile(source, options...)
	return o, err
}

func safe(name string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: "safe " + name}, Arguments: args}
}

// guarded lets a lookup give nil.
func guarded(n ast.Node) ast.Node {
	if call, ok := n.(*ast.CallNode); ok && call.Callee.String() == "safe found" {
		return call.Arguments[0]
	}
	return n
}

// Visit patches a node whose children are already patched.
func (o *oracle) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if _, isField := fieldKinds()[n.Value]; isField {
			o.names = append(o.names, n.Value)
			*node = safe("field", &ast.IdentifierNode{Value: "state"}, &ast.StringNode{Value: n.Value})
		}
	case *ast.FloatNode:
		*node = safe("exact", &ast.StringNode{Value: strconv.FormatFloat(n.Value, 'g', -1, 64)})
	case *ast.UnaryNode:
		n.Node = safe("present", n.Node)
		if n.Operator == "-" {
			*node = safe("-", &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		*node = patchOperator(n)
	case *ast.MemberNode:
		if name, named := n.Property.(*ast.StringNode); n.Optional {
			n.Node = guarded(n.Node)
		} else if !named || !slices.Contains([]string{"qty", "price", "note"}, name.Value) {
			*node = safe("found", &ast.BuiltinNode{Name: "get", Arguments: []ast.Node{n.Node, n.Property}})
		}
	case *ast.SliceNode:
		n.Node = safe("characters", n.Node)
		*node = safe("text", n)
	case *ast.BuiltinNode:
		*node = patchBuiltin(n)
	case *ast.CallNode:
		if n.Callee.String() == "div" {
			*node = safe("div", n.Arguments...)
		}
	}
}

func patchOperator(n *ast.BinaryNode) ast.Node {
	_, withNil := n.Right.(*ast.NilNode)
	switch {
	case n.Operator == "??" || withNil:
		n.Left = guarded(n.Left)
	case safeFunctions()[n.Operator] != nil:
		return safe(n.Operator, n.Left, n.Right)
	default:
		n.Left, n.Right = safe("present", n.Left), safe("present", n.Right)
	}
	return n
}

func patchBuiltin(n *ast.BuiltinNode) ast.Node {
	switch {
	case n.Name == "sum" && len(n.Arguments) == 2:
		return safe("sum", &ast.BuiltinNode{Name: "map", Arguments: n.Arguments})
	case safeFunctions()[n.Name] != nil:
		return safe(n.Name, n.Arguments...)
	case slices.Contains([]string{"first", "last", "find", "findLast", "findIndex", "findLastIndex"}, n.Name):
		return safe("found", n)
	}
	return n
}

func rat(v any) *big.Rat {
	if n, whole := v.(int); whole {
		return big.NewRat(int64(n), 1)
	}
	return v.(exact).rat
}

func checked(n *big.Int) int {
	if !n.IsInt64() {
		panic("overflow")
	}
	return int(n.Int64())
}

// like returns r as an integer if all the operands are.
func like(r *big.Rat, operands ...any) any {
	if slices.ContainsFunc(operands, func(v any) bool { _, whole := v.(int); return !whole }) {
		return exact{r}
	}
	return checked(r.Num())
}

func elements(list any) []any {
	v := reflect.ValueOf(list)
	items := make([]any, v.Len())
	for i := range items {
		items[i] = v.Index(i).Interface()
	}
	return items
}

func order(a, b any) int {
	if text, ok := a.(string); ok {
		return slices.Compare([]byte(text), []byte(b.(string)))
	}
	return rat(a).Cmp(rat(b))
}

func same(a, b any) bool {
	switch {
	case a == nil || b == nil || reflect.TypeOf(a).Kind() == reflect.Bool:
		return a == b
	case reflect.TypeOf(a).Kind() == reflect.Slice:
		return slices.EqualFunc(elements(a), elements(b), same)
	}
	return order(a, b) == 0
}

func sumOf(list any) *big.Rat {
	total := new(big.Rat)
	for _, item := range elements(list) {
		total.Add(total, rat(item))
	}
	return total
}

func present(a []any) any {
	if a[0] == nil {
		panic("nil")
	}
	return a[0]
}

func floor(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

func safeFunctions() map[string]func([]any) any {
	fresh, whole := func() *big.Rat { return new(big.Rat) }, func(v any) *big.Int { return big.NewInt(int64(v.(int))) }
	return map[string]func([]any) any{
		"present": present,
		"found":   present,
		"field": func(a []any) any {
			v, given := a[0].(map[string]any)[a[1].(string)]
			if !given && fieldKinds()[a[1].(string)][0] != '?' {
				panic("missing")
			}
			return v
		},
		"characters": func(a []any) any {
			if text, ok := a[0].(string); ok {
				return []rune(text)
			}
			return a[0]
		},
		"text": func(a []any) any {
			if characters, ok := a[0].([]rune); ok {
				return string(characters)
			}
			return a[0]
		},
		"exact": func(a []any) any { r, _ := fresh().SetString(a[0].(string)); return exact{r} },
		"+": func(a []any) any {
			if text, ok := a[0].(string); ok {
				return text + a[1].(string)
			}
			return like(fresh().Add(rat(a[0]), rat(a[1])), a...)
		},
		"-":  func(a []any) any { return like(fresh().Sub(rat(a[0]), rat(a[1])), a...) },
		"*":  func(a []any) any { return like(fresh().Mul(rat(a[0]), rat(a[1])), a...) },
		"/":  func(a []any) any { return exact{fresh().Quo(rat(a[0]), rat(a[1]))} },
		"%":  func(a []any) any { return checked(new(big.Int).Rem(whole(a[0]), whole(a[1]))) },
		"<":  func(a []any) any { return order(a[0], a[1]) < 0 },
		"<=": func(a []any) any { return order(a[0], a[1]) <= 0 },
		">":  func(a []any) any { return order(a[0], a[1]) > 0 },
		">=": func(a []any) any { return order(a[0], a[1]) >= 0 },
		"==": func(a []any) any { return same(a[0], a[1]) },
		"!=": func(a []any) any { return !same(a[0], a[1]) },
		"in": func(a []any) any {
			if table, ok := a[1].(map[string]any); ok {
				return table[a[0].(string)] != nil
			}
			v := present(a)
			return slices.ContainsFunc(elements(a[1]), func(item any) bool { return same(v, item) })
		},
		"div":   func(a []any) any { return checked(new(big.Int).Quo(whole(a[0]), whole(a[1]))) },
		"abs":   func(a []any) any { return like(fresh().Abs(rat(a[0])), a...) },
		"float": func(a []any) any { return exact{rat(a[0])} },
		"floor": func(a []any) any { return checked(floor(rat(a[0]))) },
		"ceil":  func(a []any) any { return checked(new(big.Int).Neg(floor(fresh().Neg(rat(a[0]))))) },
		"int":   func(a []any) any { return checked(new(big.Int).Quo(rat(a[0]).Num(), rat(a[0]).Denom())) },
		"round": func(a []any) any { n, _ := new(big.Int).SetString(rat(a[0]).FloatString(0), 10); return checked(n) },
		"sum":   func(a []any) any { return like(sumOf(a[0]), elements(a[0])...) },
		"mean":  func(a []any) any { return exact{fresh().Quo(sumOf(a[0]), rat(len(elements(a[0]))))} },
		"min":   func(a []any) any { return slices.MinFunc(elements(a[0]), order) },
		"max":   func(a []any) any { return slices.MaxFunc(elements(a[0]), order) },
	}
}
