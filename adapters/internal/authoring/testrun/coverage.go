package testrun

import (
	"cmp"

	"continuum/lang/diag"
	"continuum/lang/ir"
	"continuum/lang/program"
)

// A Gap is a constraint that was not shown both holding and failing.
type Gap struct {
	Constraint string
	At         diag.Span
	Missing    []string // satisfied, violated or both
}

// Cover sorts a domain's constraints by what the tests that passed show. Only an
// expectation shows anything: a result that no test looks at could change
// unnoticed. What a library does not enforce is left to those who import it.
func Cover(compiled *program.Program, passed []*program.Test, library bool) (covered int, gaps []Gap) {
	enforced := placesOf(compiled)
	shown := map[[2]string]bool{}
	for _, test := range passed {
		for i := range test.Steps {
			if step := &test.Steps[i]; step.Kind == program.ExpectStatus && test.Program == compiled {
				shown[[2]string{step.Constraint.Name, step.Want}] = true
			}
		}
	}
	for _, entry := range compiled.IR.Constraints {
		if _, is := enforced[entry.Name.Text]; library && !is || ir.Namespace(entry.Name.Text) != "" {
			continue
		}
		gap := Gap{Constraint: entry.Name.Text, At: compiled.Place(cmp.Or(entry.Value.ImportedAt, entry.Name.At))}
		for _, status := range [...]string{"satisfied", "violated"} {
			if !shown[[2]string{gap.Constraint, status}] {
				gap.Missing = append(gap.Missing, status)
			}
		}
		if gap.Missing != nil {
			gaps = append(gaps, gap)
		} else {
			covered++
		}
	}
	return covered, gaps
}
