package rift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/program"
	pi "continuum/lang/syntax"
)

// Compile compiles Rift source as lang.Compile does Pi Script.
func Compile(name string, source []byte, options lang.Options) (*program.Program, error) {
	p, err := Parse(name, source)
	if err != nil {
		return nil, err
	}
	return p.Compile(options)
}

// PiScript returns the policy that the program stands for. Compile checks it.
func (p *Program) PiScript() string { return p.emit().String() }

// Compile compiles the program's Pi Script. Errors and warnings point into the Rift source.
func (p *Program) Compile(options lang.Options) (*program.Program, error) {
	if _, set := options.Set[sourceConstant]; set {
		return nil, errors.New("cannot set " + sourceConstant + "; change the program itself")
	}
	e := p.emit()
	compiled, err := lang.Compile("generated.pi", []byte(e.String()), options)
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		e.relocate(failure.Diagnostics)
	}
	if err != nil {
		return nil, err
	}
	compiled.Warnings = append(compiled.Warnings, p.Warnings...)
	e.relocate(compiled.Warnings)
	compiled.Source = e.source
	return compiled, nil
}

// An emitter writes Pi Script, and remembers what each part of it came from.
type emitter struct {
	*Program
	strings.Builder
	origins []origin
}

// An origin says that the output from an offset on is owed to a span.
type origin struct {
	offset int
	span   diag.Span
	rule   bool // the output is the span's string, unquoted
	copied bool // the output is the span's text
}

// write adds text that is owed to a span.
func (e *emitter) write(from diag.Span, format string, args ...any) {
	e.origins = append(e.origins, origin{offset: e.Len(), span: from})
	fmt.Fprintf(e, format, args...)
}

// source returns the place in the program that a span of the output is owed to.
func (e *emitter) source(at diag.Span) diag.Span {
	if at.File == e.file.Source {
		return at
	}
	from := e.origins[sort.Search(len(e.origins), func(i int) bool { return e.origins[i].offset > at.Start })-1]
	start, end := at.Start-from.offset, at.End-from.offset
	if from.rule {
		start, end = quotedOffset(from.span.Text(), start), quotedOffset(from.span.Text(), end)
	} else if !from.copied {
		return from.span
	}
	return diag.Span{File: from.span.File, Start: from.span.Start + start, End: from.span.Start + end}
}

func (e *emitter) relocate(diagnostics []diag.Diagnostic) {
	for i, d := range diagnostics {
		diagnostics[i].Span, diagnostics[i].Edits = e.source(d.Span), nil
		// Only a word that was copied from the program can be changed there.
		if len(d.Edits) == 1 && e.source(d.Edits[0].Span).Text() == d.Edits[0].Span.Text() {
			diagnostics[i].Edits = []diag.Edit{{Span: e.source(d.Edits[0].Span), Text: d.Edits[0].Text}}
		}
		diagnostics[i].Safe = d.Safe && diagnostics[i].Edits != nil
	}
	slices.SortStableFunc(diagnostics, func(a, b diag.Diagnostic) int { return a.Span.Start - b.Span.Start })
}

// quotedOffset returns where in a string token a byte of its text is written.
func quotedOffset(token string, offset int) int {
	at := 1
	for at < len(token)-1 && offset > 0 {
		length := 1
		if token[at] == '\\' {
			length = len(`\n`)
			if token[at+1] == 'u' {
				length = min(len(`\u00e9`), len(token)-1-at)
			}
		}
		at, offset = at+length, offset-len(pi.Unquote(`"`+token[at:at+length]+`"`))
	}
	return at
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // the source is UTF-8
	return string(quoted)
}

func (f *field) literal(text string) string { return either(f.typ == "text", quote(text), text) }

func (p *Program) emit() *emitter {
	e, top := &emitter{Program: p}, diag.Span{File: p.file.Source}
	e.write(top, "// Generated from a Rift program. Change that, and not this.\n\ndomain declarations {\n    audit_interval: 24 hours\n}\n")
	for _, entity := range p.entities {
		e.entity(entity)
	}
	e.records(top)
	e.maps()
	enforced := map[string][]string{}
	for _, intent := range p.intents {
		for _, g := range intent.guards {
			e.guard(g)
			enforced[g.entity.name] = append(enforced[g.entity.name], g.name)
		}
	}
	for _, c := range p.constraints {
		entity := e.constraint(c)
		enforced[entity] = append(enforced[entity], c.name.Text())
	}
	for _, entity := range p.entities {
		if names := enforced[entity.name]; names != nil {
			e.write(entity.at, "\nenforce {\n    entity:      %s\n    constraints: [%s]\n}\n", entity.name, strings.Join(names, ", "))
		}
	}
	e.write(top, "\narbiter DeclarationsArbiter {\n    never_acceptable: [\"constraint_removal\"]\n}\n")
	e.write(top, "\n// The program, by which declarations are matched.\nconst %s = [\n", sourceConstant)
	for i := range p.file.Blocks {
		if block := &p.file.Blocks[i]; block.Constraint == nil && block.Test == nil {
			e.WriteString("    " + quote(p.file.Canonical(block)) + ",\n")
		}
	}
	e.WriteString("]\n")
	for _, block := range p.file.Blocks {
		if at := (diag.Span{File: p.file.Source, Start: block.Start, End: block.End}); block.Test != nil {
			e.WriteString("\n")
			e.origins = append(e.origins, origin{offset: e.Len(), span: at, copied: true})
			e.WriteString(at.Text() + "\n")
		}
	}
	return e
}

// A member is one line of an entity.
type member struct {
	name, typ string
	at        diag.Span
}

func (e *emitter) members(members []member) {
	width := 0
	for _, m := range members {
		width = max(width, len(m.name)+1)
	}
	for _, m := range members {
		e.write(m.at, "    %-*s %s\n", width, m.name+":", m.typ)
	}
}

func (e *emitter) entity(entity *entity) {
	var given, filled []member
	if entity.keyed {
		given = append(given, member{nameField, "identifier key", entity.at})
	}
	for _, f := range entity.fields {
		optional := entity.name == replyEntity && f.name == promptField && f.typ == "text"
		given = append(given, member{f.name, either(f.list, "sequence(text)", f.typ) + either(optional, ` = ""`, ""), f.at})
	}
	for _, g := range entity.guards {
		if list := "sequence(" + g.record() + ")"; g.kind == mentionGuard {
			filled = append(filled, member{g.declared(), "integer", g.at}, member{g.mentioned(), list, g.at})
		} else {
			filled = append(filled, member{g.declared(), list, g.at})
		}
	}
	e.write(entity.at, "\nentity %s {\n", entity.name)
	e.members(given)
	if filled != nil {
		e.WriteString("\n    // Filled in from what stands declared. A caller cannot set them.\n")
		e.members(filled)
	}
	e.WriteString("}\n")
}

const recordPrefix = "Declared"

// record names the type of a guard's declarations.
func (g *guard) record() string {
	switch r := g.intent.requires; {
	case g.kind == mentionGuard:
		return recordPrefix + either(g.intent.byMeaning, "Topic", "Mention")
	case g.kind == requirementGuard && r.judgedHere():
		return recordPrefix + "Verdict"
	case g.kind == stateGuard || r.capture == "":
		return recordPrefix + "Rule"
	case r.field.typ == "number":
		return recordPrefix + "Limit"
	}
	return recordPrefix + "Text"
}

func (e *emitter) records(top diag.Span) {
	written := map[string]bool{}
	for _, intent := range e.intents {
		for _, g := range intent.guards {
			name := g.record()
			if written[name] {
				continue
			}
			written[name] = true
			// The resolver explains a violation from those of these members that the rule or its message reads.
			members := []member{{"said", "text", top}, {"reminder", "text", top}, {"release", "text", top}}
			switch strings.TrimPrefix(name, recordPrefix) {
			case "Mention":
				members = append(members, member{"mention", "text", top}, member{"raised_by_user", "boolean", top})
			case "Topic":
				members = append(members, member{"mention", "text", top}, member{"raised_by_user", "boolean", top}, member{"score", `text = ""`, top})
			case "Verdict":
				members = append(members, member{"complaint", "text", top}, member{"kept", "boolean", top})
			case "Limit":
				members = append(members, member{"limit", "number", top})
			case "Text":
				members = append(members, member{"value", "text", top})
			}
			e.write(top, "\nentity %s {\n", name)
			e.members(members)
			e.WriteString("}\n")
		}
	}
}

func (e *emitter) maps() {
	uses := map[string]int{}
	taken := map[string]bool{}
	for _, m := range e.meanings {
		if m.field == nil {
			continue
		}
		stem := m.field.entity.name + pascalCase(m.field.name) + pascalCase(m.value)
		name := stem
		for taken[name] {
			uses[stem]++
			name = stem + strconv.Itoa(uses[stem]+1)
		}
		taken[name] = true
		var triggers []string
		for _, w := range m.wordings {
			if w.pattern == w.phrase.pattern {
				triggers = append(triggers, quote(strings.Replace(w.written, "regex:", "regex :", 1)))
			}
		}
		list := strings.Join(triggers, ", ")
		if len(triggers) > 1 && len(list) > 100 {
			list = "\n        " + strings.Join(triggers, ",\n        ") + ",\n    "
		}
		e.write(m.at, "\nmap %s {\n    target:   %s.%s\n    maps_to:  %s\n    triggers: [%s]\n}\n", name, m.field.entity.name, m.field.name, m.field.literal(m.value), list)
	}
}

func (e *emitter) guard(g *guard) {
	i, declared := g.intent, g.declared()
	applies, rule, detail := "len("+declared+") > 0", "", ""
	part := func(name string) string { return "{" + declared + "[0]." + name + "}" }
	each := func(list, broken string) {
		part = func(name string) string { return "{map(filter(" + list + ", " + broken + "), ." + name + ")}" }
	}
	switch g.kind {
	case stateGuard:
		m := i.trigger.meaning
		rule = g.entity.name + "." + m.field.name + " must equal " + m.field.literal(m.value)
	case requirementGuard:
		test := i.requires.test()
		rule = g.entity.name + " must satisfy all(" + declared + ", " + test + ")"
		if i.requires.capture == "" && !i.requires.judgedHere() {
			rule = g.entity.name + " must satisfy " + test
		} else if i.requires.judgedHere() {
			each(declared, "not .kept")
			detail = " What breaks it: " + part("complaint") + "."
		} else if i.requires.several() {
			each(declared, "not ("+test+")")
		}
	case mentionGuard:
		applies, rule = declared+" > 0", fmt.Sprintf("%s must satisfy none(%s, %s contains .mention and not .raised_by_user)", g.entity.name, g.mentioned(), responseField)
		each(g.mentioned(), "not .raised_by_user")
		detail = either(i.byMeaning, " Scores by meaning: "+part("score")+".", "")
	}
	message := "The user said " + part("said") + either(i.enforce == "", "", ": "+part("reminder")) + ". "
	switch {
	case i.until != nil || i.releasedBy != nil:
		message += "To lift that, they can say " + part("release") + "."
	case i.condition != "":
		message += "That stands until " + i.condition + " is completed."
	default:
		message += "That stands until they replace or withdraw it."
	}
	e.write(g.at, "\n// %s, once the user declares %s.\n", i.name, quote(i.trigger.written))
	e.write(g.at, "constraint %s {\n    priority:     %s\n    rule:         %s\n    on_violation: escalate\n    applies_when: %s\n", g.name, i.priority, rule, applies)
	if g.subject() != "" {
		e.WriteString("    ready_when:   trim(" + nameField + ") != \"\"\n")
	}
	e.WriteString("    message:      " + quote(message+detail) + "\n}\n")
}

// subject returns the capture that names the instance that a guard is for, or "".
func (g *guard) subject() string {
	switch g.kind {
	case stateGuard:
		return g.intent.trigger.subject
	case requirementGuard:
		return g.intent.requires.subject
	}
	return ""
}

// test is the requirement as an expression. Text is compared in any letter case.
func (r *requirement) test() string {
	if r.judgedHere() { // it reads the field so that a snapshot without it is undecided
		return ".kept and len(" + r.field.name + ") >= 0"
	}
	left, right := r.field.name, cmp.Or(r.literal, ".limit")
	if r.field.typ == "text" {
		left, right = "lower(trim("+left+"))", either(r.capture == "", quote(strings.ToLower(r.literal)), ".value")
	}
	return left + " " + r.op + " " + right
}

// constraint returns the entity that the rule is about.
func (e *emitter) constraint(c *constraint) (entity string) {
	rule := pi.Unquote(c.rule.Text())
	e.write(c.name, "\nconstraint %s {\n", c.name.Text())
	e.write(c.priority, "    priority:     %s\n    rule:         ", c.priority.Text())
	e.origins = append(e.origins, origin{offset: e.Len(), span: c.rule, rule: true})
	e.WriteString(rule + "\n")
	e.write(c.action, "    on_violation: %s\n}\n", pi.Compact(c.action.Text()))
	for word := range pi.Tokens(rule) {
		entity = word.In(rule)
		if word.Kind == pi.Ident && entity != "if" {
			break
		}
	}
	return entity
}
