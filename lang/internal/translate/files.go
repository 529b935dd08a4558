package translate

import (
	"slices"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/lang/schema"
	"continuum/lang/syntax"
)

// entityOptions reads what stands between an entity's name and its "when".
func (s *section) entityOptions(entity ir.Name, options []syntax.EntityOption, details *ir.EntityDetails) {
	once := items{section: s}
	for _, option := range options {
		switch {
		case !once.first(option.Pos):
		case option.In != nil:
			details.In = ir.Name{Text: syntax.Unquote(option.In.Value), At: s.file.Span(*option.In)}
		default:
			s.schemas.Add(entity, ir.Name{Text: syntax.Unquote(option.Conforms.Value), At: s.file.Span(*option.Conforms)})
		}
	}
}

// conform holds entities to their schemas, once the program has their fields. The
// IR keeps only what bears on a verdict: the keys that are no misspelling.
func (s *section) conform() {
	for _, entry := range s.schemas {
		described, ok := s.files.Schema(entry.Value)
		at := slices.IndexFunc(s.program.Entities, func(e *program.Entity) bool { return e.Name == entry.Name.Text })
		if !ok || at < 0 {
			continue
		}
		found := schema.Conform(s.program.Entities[at].Entity, described)
		for _, misfit := range found.Misfits {
			s.diags.Errorf(s.placeOf(misfit), "%s", misfit.Message).WithFix(misfit.Fix)
		}
		for _, entity := range s.program.Entities {
			if known := found.Known[entity.Entity]; known != nil {
				entity.KnownKeys = append(entity.KnownKeys, known...)
				slices.SortFunc(entity.KnownKeys, slices.Compare)
				entity.KnownKeys = slices.CompactFunc(entity.KnownKeys, slices.Equal)
				s.detailsOf(entity.Name).KnownKeys = entity.KnownKeys
			}
		}
	}
}

func (s *section) detailsOf(entity string) *ir.EntityDetails {
	details := s.policy.EntityDetails.ByName()[entity]
	if details == nil {
		details = new(ir.EntityDetails)
		s.policy.EntityDetails.Add(ir.Name{Text: entity}, details)
	}
	return details
}

func (s *section) placeOf(misfit schema.Misfit) diag.Span {
	if details := s.policy.EntityDetails.ByName()[misfit.Entity.Name]; details != nil && misfit.InPath && misfit.Field.From {
		return details.From.ByName()[misfit.Field.Name].At
	}
	for _, field := range s.policy.Entities.ByName()[misfit.Entity.Name] {
		if field.Name.Text == misfit.Field.Name && misfit.InPath {
			return field.Name.At
		}
	}
	return misfit.Field.Type.At
}

// givenFile is a step that checks the documents of a file, which is read only if the test runs.
func (t *tester) givenFile(step *program.TestStep, check *syntax.Check) {
	if check.Keyword.Value != "given" || check.With != nil {
		t.diags.Errorf(step.At, "a file is given as it is").WithFix(`write given file "testdata/pod.yaml"`)
	}
	step.Kind, step.Entity = program.Given, t.entity
	step.File = t.files.TestFile(ir.Name{Text: syntax.Unquote(check.File.Value), At: t.file.Span(*check.File)})
	t.checked, t.afterFile = nil, true
}
