package translate

import (
	"cmp"
	"strings"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/packs"
	"continuum/lang/syntax"
	"continuum/lang/value"
)

// newShortSection starts a short policy: a file with no domain block. What it
// leaves out is filled in here, so its IR is like any other policy's.
func (u *unit) newShortSection(file *syntax.File, blocks []*syntax.Block) *section {
	s := u.emptySection(file)
	s.short, s.blocks = true, blocks
	s.policy.Domain = ir.Name{Text: ir.ShortDomain, At: diag.Span{File: file.Source}}
	if name, isPack := strings.CutPrefix(file.Source.Path, packs.Prefix); isPack {
		s.policy.Domain.Text = syntax.DefaultPrefix(strings.ReplaceAll(name, "/", "_"))
	}
	return s
}

// fillIn gives a short policy the items that it left out.
func (s *section) fillIn() {
	start := s.policy.Domain.At
	s.policy.AuditInterval = &ir.Duration{Value: ir.Literal{Value: value.OfInt(24), At: start}, Unit: ir.Name{Text: "hours", At: start}}
	s.policy.AuditInterval = cmp.Or(s.usedInterval, s.policy.AuditInterval)
	if s.policy.Arbiter == nil {
		// With no class listed, a change is accepted only if it is proved to loosen nothing.
		s.policy.Arbiter = &ir.Arbiter{Name: ir.Name{Text: "Default", At: start}}
	}
	listed := map[string]bool{}
	for _, entry := range s.policy.Enforce {
		for _, name := range entry.Value {
			listed[name.Text] = true
		}
	}
	for _, entry := range s.policy.Constraints {
		c := entry.Value
		if !c.Priority.Given() {
			c.Priority = ir.Name{Text: "medium", At: entry.Name.At}
		}
		if c.OnViolation == nil {
			c.OnViolation = []ir.Name{{Text: "flag", At: entry.Name.At}}
		}
		if c.Rule == nil || listed[entry.Name.Text] {
			continue
		}
		// A rule about an entity that does not exist has an error of its own.
		entity, _, _ := ir.SplitField(c.Rule.Ref.Text)
		if at, declared := s.declared[[2]string{"entity", entity}]; declared {
			appendTo(&s.policy.Enforce, s.enforced, ir.Name{Text: entity, At: at}, entry.Name)
		}
	}
}

func startsDomain(block *syntax.Block) bool {
	return block.Domain != nil || block.Broken != nil && block.Broken.Keyword == "domain"
}
