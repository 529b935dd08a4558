package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"cel.dev/cel-go/cel"
	"github.com/cedar-policy/cedar-go"
	"github.com/go-faster/jx"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"continuum/adapters/peers/workload"
	"continuum/lang"
	"continuum/resolver"
)

// A peer is another engine, with a workload's rules compiled.
type peer struct {
	name string
	// prepare turns a struct into what the engine takes; it may use the same
	// memory again unless keep is set.
	prepare func(document workload.Document, keep bool) any
	judge   func(input any) workload.Violations
}

// peersOf returns every peer; OPA is the last.
func peersOf(w *workload.Workload) []peer {
	return append(exprPeers(w), celPeer(w), cedarPeer(w), opaPeer(w))
}

// fromBytes puts a decoder in front of the peer.
func (p peer) fromBytes(w *workload.Workload, decode func([]byte, workload.Document) error) func([]byte) workload.Violations {
	document := w.NewDocument()
	return func(data []byte) workload.Violations {
		check(decode(data, document))
		return p.judge(p.prepare(document, false))
	}
}

// newJXDecoder accepts repeated keys and bad UTF-8, which the other sides refuse.
func newJXDecoder() func([]byte, workload.Document) error {
	d := new(jx.Decoder)
	return func(data []byte, into workload.Document) error {
		d.ResetBytes(data)
		into.Reset()
		if err := into.ReadJX(d); err != nil || d.Next() == jx.Invalid {
			return err
		}
		return io.ErrUnexpectedEOF
	}
}

func asMap() func(workload.Document, bool) any {
	shared := map[string]any{}
	return func(document workload.Document, keep bool) any {
		if keep {
			return workload.Fields(document)
		}
		document.Fill(shared)
		return shared
	}
}

// exprPeers tries both kinds of environment, since neither is always the faster.
func exprPeers(w *workload.Workload) []peer {
	sample := w.Sample()
	return []peer{
		{"expr (map)", asMap(), w.OnExpr(workload.Fields(sample))},
		{"expr (struct)", func(document workload.Document, _ bool) any { return document.Struct() }, w.OnExpr(sample.Struct())},
	}
}

func celPeer(w *workload.Workload) peer {
	var variables []cel.EnvOption
	for name, sample := range workload.Fields(w.Sample()) {
		typ := cel.DynType
		switch sample.(type) {
		case int:
			typ = cel.IntType
		case float64:
			typ = cel.DoubleType
		case string:
			typ = cel.StringType
		case bool:
			typ = cel.BoolType
		}
		variables = append(variables, cel.Variable(name, typ))
	}
	env := must(cel.NewEnv(variables...))
	var programs []cel.Program
	for _, mask := range w.Masks(func(r workload.Rule) string { return r.CEL }) {
		checked, issues := env.Compile(mask)
		check(issues.Err())
		programs = append(programs, must(env.Program(checked, cel.EvalOptions(cel.OptOptimize))))
	}
	return peer{"cel-go", asMap(), func(input any) (v workload.Violations) {
		for i, program := range programs {
			mask, _, err := program.Eval(input)
			check(err)
			v[i] = uint64(mask.Value().(int64))
		}
		return v
	}}
}

func cedarPeer(w *workload.Workload) peer {
	policies, fields := cedar.NewPolicySet(), asMap()
	for i, rule := range w.Rules {
		policy := new(cedar.Policy)
		check(policy.UnmarshalCedar(fmt.Appendf(nil, "forbid (principal, action, resource) unless { %s };", rule.Cedar)))
		policies.Add(cedar.PolicyID(strconv.Itoa(i)), policy)
	}
	prepare := func(document workload.Document, _ bool) any {
		return &cedar.Request{Context: cedarValue(fields(document, false)).(cedar.Record)}
	}
	return peer{"cedar-go", prepare, func(input any) (v workload.Violations) {
		_, diagnostic := cedar.Authorize(policies, nil, *input.(*cedar.Request))
		if len(diagnostic.Errors) > 0 {
			panic(diagnostic.Errors[0].String())
		}
		for _, reason := range diagnostic.Reasons {
			v.Add(must(strconv.Atoi(string(reason.PolicyID))))
		}
		return v
	}}
}

func cedarValue(v any) cedar.Value {
	switch v := v.(type) {
	case int:
		return cedar.Long(v)
	case float64:
		return must(cedar.NewDecimal(int64(v*1e4+0.5), -4))
	case string:
		return cedar.String(v)
	case bool:
		return cedar.Boolean(v)
	case map[string]string:
		return cedarRecord(v)
	case []any:
		columns := map[string]any{}
		for key := range v[0].(map[string]any) {
			column := make([]cedar.Value, len(v))
			for i, row := range v {
				column[i] = cedarValue(row.(map[string]any)[key])
			}
			columns[key] = cedar.NewSet(column...)
		}
		return cedarRecord(columns)
	case cedar.Set:
		return v
	}
	return cedarRecord(v.(map[string]any))
}

func cedarRecord[T any](members map[string]T) cedar.Record {
	record := make(cedar.RecordMap, len(members))
	for key, member := range members {
		record[cedar.String(key)] = cedarValue(member)
	}
	return cedar.NewRecord(record)
}

const regoQuery = "data.peers.holds"

// regoModule collects the rules that hold, which spares OPA a negation for each.
func regoModule(w *workload.Workload) string {
	module := "package peers\n"
	for i, rule := range w.Rules {
		module += fmt.Sprintf("holds contains %d if { %s }\n", i, rule.Rego)
	}
	return module
}

func opaPeer(w *workload.Workload) peer {
	ctx, fields := context.Background(), asMap()
	query := must(rego.New(rego.Query(regoQuery), rego.Module("peers.rego", regoModule(w))).PrepareForEval(ctx))
	prepare := func(document workload.Document, _ bool) any {
		return must(ast.InterfaceToValue(fields(document, false)))
	}
	raw := rego.EvalGenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term.Value, nil })
	return peer{"OPA", prepare, func(input any) (v workload.Violations) {
		var holds workload.Violations
		must(query.Eval(ctx, rego.EvalParsedInput(input.(ast.Value)), raw))[0].Expressions[0].Value.(ast.Set).Foreach(func(rule *ast.Term) {
			i, _ := rule.Value.(ast.Number).Int()
			holds.Add(i)
		})
		for i := range w.Rules {
			if !holds.Has(i) {
				v.Add(i)
			}
		}
		return v
	}}
}

func compile(w *workload.Workload) *resolver.Policy {
	return resolver.New(must(lang.Compile("peers.pi", w.Policy(), lang.Options{})))
}
