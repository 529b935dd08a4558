package proxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/program"
	"continuum/lang/schema"
)

// checkFields looks for each field of a constraint in the calls that it is about. One
// that they never have would keep its default, and so switch the constraint off.
func (o *outlook) checkFields(about subject, c *program.Constraint) {
	fields := []*eval.Field{about.entity.Key, c.Field}
	var remembered []*eval.Field
	for _, condition := range conditionsOf(about.entity, c) {
		fields = append(fields, condition.Fields()...)
		remembered = append(remembered, o.rememberedFields(about.entity, condition)...)
	}
	for _, field := range slices.Concat(fields, remembered) {
		if field == nil || about.entity.Field(field.Name) != field {
			continue
		}
		about, sources := about, about.breakers
		switch {
		case program.IsUnder(field, "annotations"): // its default has already decided which tools the constraint is about
			about.breakers, sources = about.all, about.all
		case slices.Contains(remembered, field): // the earlier calls may be to other tools
			sources = about.taken
		}
		for _, path := range pathsOf(field, nil) {
			o.checkPath(about, field, path, sources)
		}
	}
}

// rememberedFields returns those that a condition reads in earlier calls, as sum_over does.
func (o *outlook) rememberedFields(entity *program.Entity, condition *eval.Expr) (fields []*eval.Field) {
	_, functions := o.policy.Program().Scope.Reliance(entity.Entity, condition)
	for _, function := range functions {
		fields = append(fields, function.Measured().Fields...)
	}
	return fields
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

// checkPath marks the tools that a constraint is about as mistyped, unless a call to one of the sources can have a path.
func (o *outlook) checkPath(about subject, field *eval.Field, path []string, sources []*tool) {
	if len(path) == 0 || len(about.breakers) == 0 {
		return
	}
	var siblings []string
	var missing string
	for _, t := range sources {
		key, others := t.missingKey(path)
		if key == "" && about.vouches(t, path) {
			return
		}
		missing, siblings = cmp.Or(key, missing), union(siblings, others)
	}
	if missing == "" {
		return
	}
	problem := fmt.Sprintf("%s.%s reads %s, and no tool that its rules are about has that", about.entity.Name, field.Name, plain.Quoted(strings.Join(path, ".")))
	switch near := nearest(missing, siblings); {
	case near != "":
		problem += "; it may mean " + plain.Quoted(near)
	case !english.Among(path[0], program.CallKeys):
		problem += "; an argument is read as in from " + plain.Quoted("input."+path[len(path)-1])
	case about.specific || path[0] != "input":
		problem += "; there are " + plain.Escaped(plain.Abridged(english.List(siblings)))
	default:
		problem += `; if the rule is meant for other tools, name them, as in applies_when: tool == "NAME"`
	}
	for _, t := range about.breakers {
		o.mistyped[t.name] = problem
	}
	o.problems = append(o.problems, problem+". Calls to those tools are refused")
}

// vouches reports whether a tool that does not rule a path out shows that it is no mistake. One whose
// schema says nothing of an argument does so only if the constraint singles it out.
func (about subject) vouches(t *tool, path []string) bool {
	isArgument := len(path) > 1 && path[0] == "input"
	return !isArgument || t.definition.At("inputSchema", "properties", path[1]) != nil || about.specific && slices.Contains(about.breakers, t)
}

// missingKey returns the first key of a path that no call to a tool has, and those that it has in its place.
// The key is "" if a call can have the path.
func (t *tool) missingKey(path []string) (key string, siblings []string) {
	var members string
	switch {
	case !english.Among(path[0], program.CallKeys):
		return path[0], strings.Fields(program.CallKeys)
	case len(path) == 1:
		return "", nil
	case path[0] == "input":
		return missingInSchema(t.definition["inputSchema"], path[1:])
	case path[0] == "result" && path[1] == "structured":
		return missingInSchema(t.definition["outputSchema"], path[2:])
	case path[0] == "result":
		members = "text structured is_error bytes"
	case path[0] == "annotations":
		members = "readOnlyHint destructiveHint idempotentHint openWorldHint"
	}
	if members == "" || english.Among(path[1], members) {
		return "", nil
	}
	return path[1], strings.Fields(members)
}

// missingInSchema is missingKey for a path in what a schema describes. A schema may not say, and then nothing is missing.
func missingInSchema(text []byte, path []string) (key string, siblings []string) {
	described, _ := schema.Parse(text) // one that cannot be read says nothing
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

// checkNames warns of a name that may be a slip for that of a listed tool or of a server. Nothing
// is refused, since a server need not list all that it has, and the policy may be for other servers too.
func (o *outlook) checkNames(tools []*tool) {
	var own, servers []string
	for _, t := range tools {
		own, servers = append(own, t.own), append(servers, t.server)
	}
	o.warnOfSlips("tool", o.governed, own)
	o.warnOfSlips("server", o.servers, union(servers, nil))
}

func (o *outlook) warnOfSlips(kind string, named map[string]bool, present []string) {
	unnamed := slices.DeleteFunc(slices.Clone(present), func(name string) bool { return name == "" || named[name] })
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if slices.Contains(present, name) {
			continue
		}
		if near := nearest(name, unnamed); near != "" {
			o.problems = append(o.problems, fmt.Sprintf("warning: the policy names the %s %s, and there is none; it may mean %s", kind, plain.Quoted(name), quotedName(near)))
		}
	}
}
