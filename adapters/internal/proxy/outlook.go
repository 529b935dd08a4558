package proxy

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/govern"
	"continuum/adapters/internal/mcpwire"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/program"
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
	servers  map[string]bool   // likewise, of servers
	mistyped map[string]string // tools with a rule that reads what their calls lack, and what that is
	// pathKeys has, for each tool, the keys with paths that its rules read. Under "" are those of all rules.
	pathKeys map[string][]string
	problems []string // for a person
}

func (p *Proxy) foresee(tools []*tool) *outlook {
	o := &outlook{
		policy: p.Gate.Policy(), refused: map[string]bool{}, governed: map[string]bool{},
		servers: map[string]bool{}, mistyped: map[string]string{}, pathKeys: map[string][]string{},
	}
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
		var taken []*tool
		pathKeys := pathKeysOf(entity)
		o.pathKeys[""] = union(o.pathKeys[""], pathKeys)
		for at, t := range tools {
			frame.State = viewOf(decoder, entity, probes[at])
			if entity.When == nil || entity.When.Test(frame) != eval.False {
				taken = append(taken, t)
				o.pathKeys[t.name] = union(o.pathKeys[t.name], pathKeys)
			}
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
			about := subject{entity, tools, taken, breakers[i], breaks(frame, entity, c) == eval.False}
			o.noteGoverned(about, c)
			o.checkFields(about, c)
		}
	}
	o.checkNames(tools)
	return o
}

// A subject is the tools that a constraint is about.
type subject struct {
	entity   *program.Entity
	all      []*tool
	taken    []*tool // by the entity, so that their calls are its history
	breakers []*tool // whose calls may break the constraint
	specific bool    // the constraint singles the breakers out, and is not about tools in general
}

func conditionsOf(entity *program.Entity, c *program.Constraint) []*eval.Expr {
	return slices.DeleteFunc([]*eval.Expr{entity.When, c.AppliesWhen, c.ReadyWhen, c.Holds}, func(condition *eval.Expr) bool { return condition == nil })
}

func (o *outlook) noteGoverned(about subject, c *program.Constraint) {
	for _, condition := range conditionsOf(about.entity, c) {
		o.noteNames(about.entity, condition)
	}
	for _, t := range about.breakers {
		o.governed[t.own] = o.governed[t.own] || about.specific
	}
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

// noteNames takes the texts in a condition on the tool or the server for their names, since a server need not list all that it has.
func (o *outlook) noteNames(entity *program.Entity, condition *eval.Expr) {
	fields := slices.Concat(condition.Fields(), o.rememberedFields(entity, condition))
	for key, names := range map[string]map[string]bool{"tool": o.governed, "server": o.servers} {
		if !slices.ContainsFunc(fields, func(field *eval.Field) bool { return program.IsUnder(field, key) }) {
			continue
		}
		for token := range syntax.Tokens(condition.Text) {
			if token.Kind == syntax.String {
				names[syntax.Unquote(token.In(condition.Text))] = true
			}
		}
	}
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
