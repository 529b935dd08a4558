package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/syntax"
)

// importConstraint copies a library's constraint, with its maps and constants.
func (s *section) importConstraint(ref *syntax.Ref) {
	name := s.ref(ref)
	if ref.Member == nil {
		s.diags.Errorf(name.At, "an import names a domain and a constraint").WithFix("write library." + name.Text)
		s.excused.Add("import", name.Text)
		return
	}
	local := ir.Name{Text: ref.Member.Value, At: name.At}
	library := s.library(s.name(ref.Owner))
	if library == nil || !library.sound {
		s.excused.Add("import", local.Text)
		return
	}
	original := library.constraints[local.Text]
	if len(library.uses) > 0 {
		s.diags.Errorf(name.At, "domain %s uses other policies, so its constraints cannot be imported one by one", ref.Owner.Value).WithFix("use its file instead of including it")
		s.excused.Add("import", local.Text)
		return
	}
	if original == nil {
		s.diags.Errorf(s.file.Span(*ref.Member), "domain %s has no constraint %s", ref.Owner.Value, local.Text).
			WithFix(s.diags.DidYouMean(local.Text, maps.Keys(library.constraints)))
		s.excused.Add("import", local.Text)
		return
	}
	c := *original
	c.ImportedFrom, c.ImportedAt = cmp.Or(c.ImportedFrom, ref.Owner.Value), name.At
	s.addConstraint(local, &c)
	s.bringMaps(library, original, &c)
	library.imported = true

	sources := []string{c.Rule.Expression.Text, c.AppliesWhen.Text, c.ReadyWhen.Text}
	parts, _ := ir.SplitMessage(c.Message.Text)
	for i := 1; i < len(parts); i += 2 {
		sources = append(sources, parts[i])
	}
	entity, field, _ := strings.Cut(c.Rule.Ref.Text, ".")
	_, other, _ := strings.Cut(c.Rule.ValueRef.Text, ".")
	r := &reliance{at: name.At, library: library, entity: entity, names: map[string]bool{}}
	s.reliances = append(s.reliances, r)
	for _, source := range append(sources, field, other, detailsOf(library.policy, entity).When.Text) {
		r.rely(source)
		s.bringNames(library, entity, source, name.At)
	}
}

// library returns a domain, translated, or nil.
func (s *section) library(name ir.Name) *section {
	library := s.sections[name.Text]
	switch {
	case library == nil && s.unnamed:
	case library == nil:
		s.diags.Errorf(name.At, "there is no domain named %s", name.Text).
			WithFix(cmp.Or(s.diags.DidYouMean(name.Text, maps.Keys(s.sections)), `declare it in this file, or add include "`+name.Text+`.pi" at the top`))
	case library.state == underWay:
		s.diags.Errorf(name.At, "circular import: %s depends on %s", name.Text, s.policy.Domain.Text).
			WithFix("move what they share to a domain that imports neither")
	case s.depth >= ir.MaxNesting:
		s.diags.Errorf(name.At, "imports are nested deeper than the limit of %d", ir.MaxNesting)
	default:
		s.depth++
		library.translate()
		s.depth--
		return library
	}
	return nil
}

func (s *section) bringMaps(library *section, original, imported *ir.Constraint) {
	rule := original.Rule
	key := [2]string{imported.ImportedFrom, rule.Ref.Text}
	if rule.Kind != ir.MembershipRule && rule.Kind != ir.ContradictionRule || s.brought[key] {
		return
	}
	s.brought[key] = true
	for _, m := range library.policy.Maps[library.targets[rule.Ref.Text]].Value {
		if m.ImportedFrom == original.ImportedFrom {
			m.ImportedFrom, m.ImportedAt = imported.ImportedFrom, imported.ImportedAt
			s.addMap(ir.Name{Text: rule.Ref.Text, At: imported.ImportedAt}, m)
		}
	}
}

// A let is a named expression of an entity.
type let struct {
	entity     string
	name, text ir.Name
}

// bringNames brings the constants and named expressions that an expression
// about an entity uses.
func (s *section) bringNames(library *section, entity, expression string, at diag.Span) {
	previous := ""
	for token := range syntax.Tokens(expression) {
		word, isMember := token.In(expression), previous == "." || previous == "?."
		for _, named := range library.lets[word] {
			if key := [2]string{library.policy.Domain.Text + " " + named.entity, word}; (isMember || named.entity == entity) && !s.brought[key] {
				named.name.At = at
				s.brought[key], s.importedLets = true, append(s.importedLets, named)
				s.bringNames(library, named.entity, named.text.Text, at)
			}
		}
		if c := library.constants[word]; c != nil && !isMember {
			switch s.constants[word] {
			case c:
			case nil:
				s.constants[word] = c
				s.addConstant(ir.Name{Text: word, At: at}, c, ir.Literal{Value: c.value, At: at})
			default:
				s.clash(at, "constant", word)
			}
		}
		if f := library.functions[word]; f != nil && !isMember {
			switch s.functions[word] {
			case f:
			case nil:
				s.functions[word] = f
				s.policy.Functions.Add(ir.Name{Text: word, At: at}, f)
				s.bringNames(library, "", f.Body.Text, at)
			default:
				s.clash(at, "function", word)
			}
		}
		previous = word
	}
}

// placeLets adds the imported named expressions, once the entities are known. A
// local one with another meaning would change the imported rule.
func (s *section) placeLets() {
	details := s.policy.EntityDetails.ByName()
	for _, named := range s.importedLets {
		owner, declared := s.declared[[2]string{"entity", named.entity}]
		switch {
		case !declared || slices.ContainsFunc(s.lets[named.name.Text], func(local let) bool {
			return local.entity == named.entity && local.text.Text == named.text.Text
		}):
		case s.declaresField(named.entity, named.name.Text):
			s.clash(named.name.At, "named expression", named.name.Text)
		default:
			if details[named.entity] == nil {
				details[named.entity] = new(ir.EntityDetails)
				s.policy.EntityDetails.Add(ir.Name{Text: named.entity, At: owner}, details[named.entity])
			}
			named.text.At = named.name.At // so that a field it lacks is reported at the import
			s.declare("field of "+named.entity, named.name)
			s.addLet(details[named.entity], named)
		}
	}
}

func (s *section) addLet(details *ir.EntityDetails, named let) {
	details.Lets.Add(named.name, named.text)
	s.lets[named.name.Text] = append(s.lets[named.name.Text], named)
}

func (s *section) clash(at diag.Span, kind, name string) {
	s.diags.Errorf(at, "this import brings the %s %s, and this domain has another of that name", kind, name).
		WithFix("an import is taken as it is: rename the other one")
}
