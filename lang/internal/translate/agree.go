package translate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/plain"
	"continuum/lang/syntax"
)

// An imported constraint is judged on the importing domain's entity. If that
// entity read a field from another place, the rule would see only its default
// and pass. So the two entities must agree on everything that the rule reads.

// A reliance is what an imported constraint reads in its library.
type reliance struct {
	at      diag.Span // of the import
	library *section
	entity  string
	names   map[string]bool
}

// rely notes the names in an expression, and in the named expressions and functions that it uses.
func (r *reliance) rely(expression string) {
	for token := range syntax.Tokens(expression) {
		word := token.In(expression)
		if token.Kind == syntax.String {
			word = syntax.Unquote(word) // record["field"]
		}
		if r.names[word] {
			continue
		}
		r.names[word] = true
		for _, named := range r.library.lets[word] {
			r.rely(named.text.Text)
		}
		if f := r.library.functions[word]; f != nil {
			r.rely(f.Body.Text)
		}
	}
}

func detailsOf(policy *ir.Policy, entity string) *ir.EntityDetails {
	return cmp.Or(policy.EntityDetails.ByName()[entity], new(ir.EntityDetails))
}

// checkAgreement compares this domain's entities with those of its imports.
func (s *section) checkAgreement() {
	for _, r := range s.reliances {
		if _, declared := s.declared[[2]string{"entity", r.entity}]; !declared {
			continue // the rule reports that
		}
		theirs, ours := detailsOf(r.library.policy, r.entity), detailsOf(s.policy, r.entity)
		s.agree(r, r.entity, "when", theirs.When.Text, ours.When.Text)
		s.agree(r, r.entity, "in", theirs.In.Text, ours.In.Text)
		s.agreeOnFields(r, r.entity, r.entity, map[[2]string]bool{})
	}
}

func (s *section) agreeOnFields(r *reliance, theirEntity, ourEntity string, seen map[[2]string]bool) {
	if seen[[2]string{theirEntity, ourEntity}] {
		return
	}
	seen[[2]string{theirEntity, ourEntity}] = true
	theirs, ours := detailsOf(r.library.policy, theirEntity), detailsOf(s.policy, ourEntity)
	ourTypes := s.policy.Entities.ByName()[ourEntity].ByName()
	for _, field := range r.library.policy.Entities.ByName()[theirEntity] {
		name, ourType := field.Name.Text, ourTypes[field.Name.Text]
		subject := ourEntity + "." + name
		if !r.names[name] {
			continue
		}
		if ourType == nil {
			if slices.ContainsFunc(ours.Lets, func(named ir.Entry[ir.Name]) bool { return named.Name.Text == name }) {
				s.agree(r, subject, "a value", "read from the document", "worked out by let")
			}
			continue // a field that is missing is reported by the rule
		}
		s.agree(r, subject, "from", cmp.Or(theirs.From.ByName()[name].Text, name), cmp.Or(ours.From.ByName()[name].Text, name))
		s.agree(r, subject, "a default", defaultOf(theirs, name, field.Value), defaultOf(ours, name, ourType))
		if theirRecord, ourRecord := recordIn(field.Value), recordIn(ourType); theirRecord != "" && ourRecord != "" {
			s.agreeOnFields(r, theirRecord, ourRecord, seen)
		}
	}
}

// defaultOf says what stands in for a field that is absent.
func defaultOf(details *ir.EntityDetails, field string, typ *ir.Type) string {
	if literal, given := details.Defaults.ByName()[field]; given {
		return string(ir.AppendJSON(nil, literal.Value))
	}
	if typ.Optional {
		return "nil"
	}
	return ""
}

func recordIn(typ *ir.Type) string {
	for _, part := range typ.Parts() {
		if part.Kind == ir.RecordType && part.Arms == nil {
			return part.Word
		}
	}
	return ""
}

func (s *section) agree(r *reliance, subject, what, theirs, ours string) {
	if theirs == ours {
		return
	}
	shown := func(text string) string { return cmp.Or(plain.Escaped(plain.Shorten(text)), "none") }
	s.diags.Errorf(r.at, "%s does not fit this domain: %s differs in %s, which is %s in the library and %s here",
		r.at.Text(), subject, strings.TrimPrefix(what, "a "), shown(theirs), shown(ours)).
		WithFix("declare it as the library does; or use the whole policy, which brings its own entities")
}

// checkIncludes reports each include from which nothing is imported, since it
// looks as if it enforced that file's rules.
func (u *unit) checkIncludes(files []*syntax.File) {
	needed := map[string]bool{}
	for _, s := range u.sections {
		needed[path.Clean(s.file.Source.Path)] = needed[path.Clean(s.file.Source.Path)] || s.imported
	}
	for _, file := range files { // libraries come first
		for _, block := range file.Blocks {
			if block.Include == nil {
				continue
			}
			if needed[path.Join(path.Dir(file.Source.Path), syntax.Unquote(block.Include.Value))] {
				needed[path.Clean(file.Source.Path)] = true
				continue
			}
			u.diags.Errorf(file.Span(*block.Include), "nothing is imported from this file, so including it enforces nothing").
				WithFix("to enforce its rules, write use " + block.Include.Value)
		}
	}
}
