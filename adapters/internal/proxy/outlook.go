package proxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/schema"
	"continuum/lang/syntax"
	"continuum/lang/value"
	"continuum/resolver"
)

// An outlook is what a policy says about some tools, whatever their arguments.
//
// Each rule is evaluated on a call of which only the tool is known. A condition
// that is then true or false has read nothing else, and so is that for every call.
type outlook struct {
	policy   *govern.Policy
	refused  map[string]bool   // tools that no call to can pass
	governed map[string]bool   // names that a rule singles out, as a policy sees them
	mistyped map[string]string // tools with a rule that reads an argument which they lack, and which
	problems []string          // for a person
}

func (p *Proxy) foresee(tools []*tool) *outlook {
	o := &outlook{policy: p.Gate.Policy(), refused: map[string]bool{}, governed: map[string]bool{}, mistyped: map[string]string{}}
	// No rule names this tool, so a rule that it can break is about tools in general.
	anyTool := &tool{own: "\x00", annotations: annotationsOf(nil)}
	if len(p.Servers) == 1 {
		anyTool.server = p.Servers[0].Name
	}
	decoder, frame := o.policy.NewResolver(), o.policy.Program().Scope.NewFrame()
	probes := make([][]byte, len(tools))
	for i, t := range tools {
		probes[i] = p.probeOf(t)
	}
	for _, entity := range o.policy.Program().Entities {
		if len(entity.Constraints) == 0 {
			continue
		}
		breakers := make([][]*tool, len(entity.Constraints))
		for at, t := range tools {
			frame.State = viewOf(decoder, entity, probes[at])
			for i, c := range entity.Constraints {
				switch breaks(frame, entity, c) {
				case eval.False:
					continue
				case eval.True:
					o.refused[t.name] = o.refused[t.name] || alwaysDenies(c) && !entity.TakesOnlyResults()
				}
				breakers[i] = append(breakers[i], t)
			}
		}
		frame.State = viewOf(decoder, entity, p.probeOf(anyTool))
		for i, c := range entity.Constraints {
			o.consider(entity, c, breakers[i], breaks(frame, entity, c) == eval.False)
		}
	}
	return o
}

// probeOf returns the document of a call to a tool, with only what every such call has in common.
func (p *Proxy) probeOf(t *tool) []byte {
	known := mcpwire.Object{
		"session": mcpwire.Encode(p.Session), "root": mcpwire.Encode(p.root), "tool": mcpwire.Encode(t.own),
		"kind": mcpwire.Encode(toolcall.MCP), "annotations": mcpwire.Encode(t.annotations),
	}
	if t.server != "" {
		known["server"] = mcpwire.Encode(t.server)
	}
	return known.JSON()
}

// viewOf returns an entity's values for a probe. What depends on the call has none, not even its default.
func viewOf(decoder *resolver.Resolver, entity *program.Entity, probe []byte) eval.State {
	view := eval.State{Slots: make([]value.Value, len(entity.Read)), Flawed: true}
	snapshots, _ := decoder.Decode(probe, resolver.Options{Entity: entity.Name}) // with none, nothing is known
	for _, snapshot := range snapshots {
		for _, field := range entity.Read {
			if snapshot.Entity == entity && entity.Field(field.Name) == field && english.Among(field.Path[0], "session root server tool kind annotations") {
				view.Slots[field.Slot] = snapshot.Slots[field.Slot]
			}
		}
	}
	return view
}

// breaks says whether every call in a frame breaks a constraint, or none does. Otherwise it is Unknown.
func breaks(frame *eval.Frame, entity *program.Entity, c *program.Constraint) eval.Truth {
	test := func(condition *eval.Expr, otherwise eval.Truth) eval.Truth {
		if condition == nil {
			return otherwise
		}
		return condition.Test(frame)
	}
	takes, applies, holds := test(entity.When, eval.True), test(c.AppliesWhen, eval.True), test(c.Holds, eval.Unknown)
	switch {
	case takes == eval.False || applies == eval.False || holds == eval.True:
		return eval.False
	case takes == eval.True && applies == eval.True && holds == eval.False && test(c.ReadyWhen, eval.True) == eval.True:
		return eval.True
	}
	return eval.Unknown
}

// alwaysDenies reports whether nothing can excuse a violation, or have it approved.
func alwaysDenies(c *program.Constraint) bool {
	denies := func(action program.Action) bool {
		return c.Ruling(action.Effects) == program.Deny && action.Effects&program.Escalate == 0
	}
	mayBeExcused := c.Require != "" || c.Within != nil || len(c.Waivers) > 0
	return !mayBeExcused && denies(c.OnViolation) && !slices.ContainsFunc(c.Steps, func(step program.Step) bool { return !denies(step.Action) })
}

// consider notes what follows from a constraint, given the tools that may break it. It is
// specific if they are tools that it singles out.
func (o *outlook) consider(entity *program.Entity, c *program.Constraint, breakers []*tool, specific bool) {
	var fields []*eval.Field
	for _, condition := range []*eval.Expr{entity.When, c.AppliesWhen, c.ReadyWhen, c.Holds} {
		if condition != nil {
			fields = append(fields, condition.Fields()...)
			o.noteNames(condition)
		}
	}
	for _, t := range breakers {
		o.governed[t.own] = o.governed[t.own] || specific
	}
	for _, field := range append(fields, entity.Key, c.Field) {
		if field == nil || entity.Field(field.Name) != field || len(breakers) == 0 {
			continue
		}
		for _, path := range pathsOf(field, nil) {
			if len(path) > 1 && path[0] == "input" {
				o.checkPath(entity.Name+"."+field.Name, path, breakers, specific)
			}
		}
	}
}

// pathsOf returns the path of a field that lies under another path, and then those that are read in its records.
func pathsOf(field *eval.Field, under []string) [][]string {
	path := slices.DeleteFunc(slices.Concat(under, field.Path), func(key string) bool { return key == "" }) // as from "." has it
	paths, typ := [][]string{path}, field.Type
	for ; typ.Kind == ir.SequenceType; typ = typ.Elem {
		path = append(slices.Clip(path), "0")
	}
	if typ.Kind == ir.RecordType && field.Record != nil {
		for _, inner := range field.Record.Read {
			if field.Record.Field(inner.Name) == inner {
				paths = append(paths, pathsOf(inner, path)...)
			}
		}
	}
	return paths
}

// noteNames takes the texts in a condition on the tool for names of tools, since a server need not list all that it has.
func (o *outlook) noteNames(condition *eval.Expr) {
	if !slices.ContainsFunc(condition.Fields(), func(field *eval.Field) bool { return program.IsUnder(field, "tool") }) {
		return
	}
	for token := range syntax.Tokens(condition.Text) {
		if token.Kind == syntax.String {
			o.governed[syntax.Unquote(token.In(condition.Text))] = true
		}
	}
}

// checkPath looks for a field's argument in the input schemas of the tools that its rule is about.
func (o *outlook) checkPath(field string, path []string, tools []*tool, specific bool) {
	var siblings []string
	var missing string
	for _, t := range tools {
		key, others := missingKey(t.definition["inputSchema"], path[1:])
		// Among tools in general, one whose schema says nothing does not vouch for a path.
		if key == "" && (specific || t.definition.Object("inputSchema").At("properties", path[1]) != nil) {
			return
		}
		missing, siblings = cmp.Or(key, missing), union(siblings, others)
	}
	if missing == "" {
		return
	}
	problem := fmt.Sprintf("%s reads %s, and no tool that its rules are about has that argument", field, plain.Quoted(strings.Join(path, ".")))
	near := nearest(missing, siblings)
	if near != "" {
		problem += "; it may mean " + plain.Quoted(near)
	} else if specific && len(siblings) > 0 {
		problem += "; there are " + plain.Escaped(plain.Abridged(english.List(siblings)))
	}
	// A rule about tools in general may be meant for a hook, or for another server.
	if !specific && near == "" {
		o.problems = append(o.problems, "warning: "+problem)
		return
	}
	for _, t := range tools {
		o.mistyped[t.name] = problem
	}
	o.problems = append(o.problems, problem+". Calls to those tools are refused")
}

// nearGoverned returns the governed name that another nearly matches, or "".
func (o *outlook) nearGoverned(name string) string {
	if o.governed[name] {
		return ""
	}
	governed := slices.DeleteFunc(slices.Sorted(maps.Keys(o.governed)), func(other string) bool { return !o.governed[other] })
	for _, other := range governed {
		// Some servers drop a client's prefix, as in mcp__payments__refund.
		if prefix, found := strings.CutSuffix(name, other); found && (strings.HasSuffix(prefix, "__") || strings.TrimRight(prefix, "./:") != prefix) {
			return other
		}
	}
	return nearest(name, governed)
}

// nearest returns the choice that a name differs from only in case, in punctuation or by a slip; or "".
func nearest(name string, choices []string) string {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, norm.NFKD.String(text))
	}
	byLetters := map[string]string{}
	for _, choice := range choices {
		byLetters[letters(choice)] = choice
	}
	if choice, found := byLetters[letters(name)]; found {
		return choice
	}
	if near := diag.Nearest(letters(name), maps.Keys(byLetters)); near != "" {
		return byLetters[near]
	}
	return ""
}

// missingKey returns the first key of a path that a schema rules out, and those that it has in its place.
// The key is "" if the schema has the path, or does not say.
func missingKey(inputSchema []byte, path []string) (key string, siblings []string) {
	described, _ := schema.Parse(inputSchema) // one that cannot be read says nothing
	for _, key := range path {
		if _, err := strconv.Atoi(key); err == nil && described.Kinds()&schema.Array != 0 {
			described = described.Items()
			continue
		}
		member, allowed := described.Key(key)
		// Some servers write an empty list of properties for a tool that takes anything.
		if !allowed && len(described.Keys()) > 0 {
			return key, described.Keys()
		}
		described = member
	}
	return "", nil
}
