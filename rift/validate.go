package rift

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/diag"
	"continuum/lang/plain"
	pi "continuum/lang/syntax"
	"continuum/rift/syntax"
)

// A validator builds a Program. What Pi Script checks for itself, such as the
// names of fields and the rules of constraints, is left to it.
type validator struct {
	*Program
	diags    *diag.List
	whole    bool // no block was lost to a syntax error
	patterns int

	entityNamed map[string]*entity
	fieldNamed  map[[2]string]*field // by entity and field, as written and in full
	meaningOf   map[meaningKey]*meaning
	intentNamed map[string]*intent
	guardNamed  map[string]bool
}

type meaningKey struct {
	field *field
	value string
}

func validate(file *syntax.File, diags *diag.List) *Program {
	size := len(file.Blocks)
	v := &validator{
		Program: &Program{file: file, Threshold: 0.3, Margin: 0.05, byKey: make(map[string]*phrase, size), phrases: make([]*phrase, 0, size)},
		diags:   diags, whole: diags.Errors() == 0,
		entityNamed: map[string]*entity{}, fieldNamed: map[[2]string]*field{}, meaningOf: map[meaningKey]*meaning{},
		intentNamed: map[string]*intent{}, guardNamed: map[string]bool{},
	}
	var intents []*syntax.Intent
	matched := false
	for _, block := range file.Blocks {
		switch {
		case block.Map != nil:
			v.addMap(block.Map)
		case block.Intent != nil:
			intents = append(intents, block.Intent)
		case block.Constraint != nil:
			v.addConstraint(block.Constraint)
		case block.Test != nil:
		case matched:
			v.errorf(block.Matching.Keyword, "there is already a matching block").WithFix("keep one")
		default:
			matched = true
			v.setMatching(block.Matching)
		}
	}
	if len(intents) > 0 {
		v.addIntents(intents)
		slices.SortStableFunc(v.phrases, func(a, b *phrase) int { return a.offset - b.offset })
		v.findLeads()
	}
	if len(v.phrases) == 0 && diags.Errors() == 0 {
		diags.Errorf(diag.Span{File: file.Source}, "this program has no map and no intent").WithFix(`write one: map "I shelved [project]" -> project.state: dormant`)
	}
	return v.Program
}

func (v *validator) errorf(at lexer.Token, format string, args ...any) *diag.Diagnostic {
	return v.diags.Errorf(v.file.Span(at), format, args...)
}

// pattern returns nil after an error.
func (v *validator) pattern(token lexer.Token) *pattern {
	v.patterns++
	if v.patterns == MaxPatterns+1 {
		v.errorf(token, "the program is over the limit of %d patterns", MaxPatterns)
	}
	p, err := newPattern(pi.Unquote(token.Value))
	if err != nil {
		v.errorf(token, "%v", err).WithFix(`write it as "I shelved [project]" or "spend at most [limit: number]"; "[[" and "]]" are brackets`)
		v.whole = false
	}
	return p
}

// phrase returns the phrase of a pattern, which is new if nothing has had it before.
func (v *validator) phrase(p *pattern, token lexer.Token) *phrase {
	found := v.byKey[p.key]
	if found == nil {
		found = &phrase{pattern: p, offset: token.Pos.Offset}
		v.byKey[p.key], v.phrases = found, append(v.phrases, found)
	}
	found.offset = min(found.offset, token.Pos.Offset)
	return found
}

func (v *validator) mean(p *phrase, m *meaning) {
	if len(m.wordings) == 0 {
		v.meanings = append(v.meanings, m)
	}
	p.meaning, m.wordings = m, append(m.wordings, wording{p.pattern, p})
}

// literal returns a value as text, and its type.
func (v *validator) literal(token lexer.Token) (text, typ string) {
	switch {
	case token.Type == pi.String:
		return pi.Unquote(token.Value), "text"
	case token.Type == pi.Number:
		return token.Value, "number"
	case token.Value == "true" || token.Value == "false":
		return token.Value, "boolean"
	}
	return token.Value, "text"
}

func (v *validator) entity(written string, at diag.Span) *entity {
	name := pascalCase(written)
	if v.entityNamed[name] == nil {
		if name == "" || name[0] <= '9' || strings.HasPrefix(name, recordPrefix) {
			v.diags.Errorf(at, "%s cannot name an entity", plain.Quoted(written)).WithFix(`start it with a letter, and not with "declared"`)
		}
		e := &entity{name: name, at: at}
		v.entityNamed[name], v.entities = e, append(v.entities, e)
	}
	return v.entityNamed[name]
}

// field returns the field that a target names, and checks that typ is its type.
func (v *validator) field(owner, name lexer.Token, typ string, value lexer.Token) *field {
	written := [2]string{owner.Value, name.Value}
	f := v.fieldNamed[written]
	if f == nil {
		f = v.fieldOf(v.entity(owner.Value, v.file.Span(owner)), name.Value, typ, v.file.Span(name))
		f.target, v.fieldNamed[written] = cmp.Or(f.target, owner.Value+"."+name.Value), f
	}
	if f.typ != typ {
		v.errorf(value, "%s is of the type %s elsewhere, and here it is %s", f.target, f.typ, typ).WithFix("give one field values of one type; quotes make any value text")
	}
	return f
}

func (v *validator) fieldOf(e *entity, name, typ string, at diag.Span) *field {
	key := [2]string{e.name, name}
	if v.fieldNamed[key] == nil {
		if name == nameField || name == declarationsKey || isFilled(name) {
			v.diags.Errorf(at, "Rift has its own use for the field %s", plain.Quoted(name)).WithFix("choose another name")
		}
		v.fieldNamed[key] = &field{entity: e, name: name, typ: typ, at: at}
		e.fields = append(e.fields, v.fieldNamed[key])
	}
	return v.fieldNamed[key]
}

func (v *validator) addMap(m *syntax.Map) {
	text, typ := v.literal(m.Value)
	key, p := meaningKey{v.field(m.Entity, m.Field, typ, m.Value), text}, v.pattern(m.Pattern)
	if p == nil {
		return
	}
	added := v.phrase(p, m.Pattern)
	if added.meaning != nil {
		if added.meaning != v.meaningOf[key] {
			v.diags.Warnf("repeated-pattern", v.file.Span(m.Pattern), "an earlier map has this pattern, so it will always mean %s: %s",
				added.meaning.target(), added.meaning.value).WithFix("reword one of them")
		}
		added = &phrase{pattern: p} // it is still a wording, and its value is still mapped
	}
	if v.meaningOf[key] == nil {
		v.meaningOf[key] = &meaning{field: key.field, value: text, at: v.file.Span(m.Value)}
	}
	v.mean(added, v.meaningOf[key])
	added.subject = cmp.Or(p.named(key.field.entity), p.firstText())
	if added.subject != "" {
		key.field.entity.keyed = true
	}
}

// named returns the text capture that has the name of an entity, or "".
func (p *pattern) named(e *entity) string {
	for _, c := range p.captures {
		if !c.number && pascalCase(c.name) == e.name {
			return c.name
		}
	}
	return ""
}

func (p *pattern) firstText() string {
	if i := slices.IndexFunc(p.captures, func(c capture) bool { return !c.number }); i >= 0 {
		return p.captures[i].name
	}
	return ""
}

// once reports an item that its block has had before.
func (v *validator) once(seen map[string]bool, keyword lexer.Token) {
	if seen[keyword.Value] {
		v.errorf(keyword, "%s is given twice", keyword.Value).WithFix("keep one")
	}
	seen[keyword.Value] = true
}

func (v *validator) setMatching(block *syntax.Matching) {
	seen := map[string]bool{}
	for _, item := range block.Items {
		v.once(seen, item.Name)
		n, err := strconv.ParseFloat(item.Value.Value, 64)
		if err != nil || n < 0 || n > 1 {
			v.errorf(item.Value, "a %s is from 0 to 1", item.Name.Value)
		}
		if item.Name.Value == "threshold" {
			v.Threshold = n
		} else {
			v.Margin = n
		}
	}
}

func (v *validator) addConstraint(block *syntax.Constraint) {
	c, seen := &constraint{name: v.file.Span(block.Name)}, map[string]bool{}
	for _, item := range block.Items {
		v.once(seen, v.file.Keyword(item.Pos))
		switch {
		case item.Priority != nil:
			c.priority = v.file.Span(*item.Priority)
		case item.Rule != nil:
			c.rule = v.file.Span(*item.Rule)
			v.checkRule(*item.Rule)
		case item.Also != nil:
			c.action = v.file.Span(*item.Action).Through(v.file.Span(*item.Also))
		default:
			c.action = v.file.Span(*item.Action)
		}
	}
	for _, item := range []string{"priority", "rule", "on_violation"} {
		if !seen[item] {
			v.errorf(block.Name, "the constraint %s has no %s", plain.Shorten(block.Name.Value), item).WithFix("add " + syntax.Form("constraint", item))
		}
	}
	v.claimGuard(block.Name.Value, c.name)
	v.constraints = append(v.constraints, c)
}

// checkRule keeps a rule's errors within the rule, once it is written into a policy.
func (v *validator) checkRule(token lexer.Token) {
	rule, depth := pi.Unquote(token.Value), 0
	sound := strings.TrimSpace(rule) != "" && !strings.ContainsAny(rule, "\n\r\x00")
	for word := range pi.Tokens(rule) {
		text := word.In(rule)
		if word.Kind == pi.Punct {
			depth += strings.Count("([{", text) - strings.Count(")]}", text)
		}
		sound = sound && depth >= 0 && word.Kind != pi.Invalid
	}
	if !sound || depth != 0 {
		v.errorf(token, "a rule is one line of Pi Script, with its brackets and strings closed").WithFix("write it as " + syntax.Form("constraint", "rule"))
	}
}

func (v *validator) claimGuard(name string, at diag.Span) {
	if v.guardNamed[name] {
		v.diags.Errorf(at, "there is already a constraint named %s", plain.Shorten(name)).WithFix("rename one")
	}
	v.guardNamed[name] = true
}

// findLeads lets a map that no intent names act as another wording of its meaning.
func (v *validator) findLeads() {
	for _, m := range v.meanings {
		var leads []*phrase
		for _, w := range m.wordings {
			if w.pattern == w.phrase.pattern && w.phrase.acts() {
				leads = append(leads, w.phrase)
			}
		}
		for _, w := range m.wordings {
			if p := w.phrase; len(leads) > 0 && !p.acts() {
				if i := slices.IndexFunc(leads, p.covers); i >= 0 {
					p.lead = leads[i]
				} else {
					v.diags.Warnf("not-enforced", diag.Span{File: v.file.Source, Start: p.offset, End: p.offset}, "%s lacks a capture of %s, so declaring it sets off no intent",
						plain.Quoted(p.written), plain.Quoted(leads[0].written)).WithFix("give both the same captures")
				}
			}
		}
	}
}

func (p *phrase) acts() bool { return len(p.intents)+len(p.ends) > 0 }

// covers reports whether p has a capture for each of another's.
func (p *phrase) covers(other *phrase) bool {
	return !slices.ContainsFunc(other.captures, func(c capture) bool {
		own, has := p.capture(either(c.name == other.subject, p.subject, c.name))
		return !has || own.number != c.number
	})
}

func (v *validator) didYouMeanIntent(name string) string {
	return v.diags.DidYouMean(name, maps.Keys(v.intentNamed))
}
