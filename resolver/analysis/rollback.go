package analysis

import (
	"slices"

	"continuum/lang/program"
)

func mayLeadTo(c *program.Constraint, effect program.Effects) bool {
	return c.OnViolation.Effects&effect != 0 ||
		slices.ContainsFunc(c.Steps, func(step program.Step) bool { return step.Action.Effects&effect != 0 })
}

// freezers names, for each entity, the constraints that may freeze it because of its history.
func (s *side) freezers() map[string][]string {
	names := map[string][]string{}
	for _, entity := range s.Entities {
		for _, c := range entity.Constraints {
			if mayLeadTo(c, program.Freeze) && judgesByHistory(c) {
				names[entity.Name] = append(names[entity.Name], c.Name)
			}
		}
	}
	return names
}

// rollsBackMore is for a constraint that has become stricter on one snapshot. On a run of them
// it may be milder: what is rolled back is not history, so another constraint never counts it.
func (c *comparison) rollsBackMore(entity, name string, is *program.Constraint) {
	if !mayLeadTo(is, program.Rollback) {
		return
	}
	if i := slices.IndexFunc(c.freezers[entity], func(other string) bool { return other != name }); i >= 0 {
		c.changes = append(c.changes, Change{Class: OtherChange, Effect: Undecided, Constraint: name, Details: []string{
			"it may roll back more, and what is rolled back is not history, so " + c.freezers[entity][i] + " may no longer freeze",
		}})
	}
}

// stricter reports whether a constraint's changes make it fail more snapshots, or act on them otherwise.
func (p *pair) stricter(changes []Change) bool {
	return p.was.OnViolation.Effects != p.is.OnViolation.Effects || stepsText(p.was.Steps) != stepsText(p.is.Steps) ||
		slices.ContainsFunc(changes, func(c Change) bool { return c.Class == Tightening })
}

// hides reports whether an action that ranks higher does less: it opens no review, raises no flag, or
// takes the snapshot out of the history that later ones are judged by. A freeze stops all of those.
func (p *pair) hides(before, after program.Effects) bool {
	if after&program.Freeze != 0 || after&program.Rollback == 0 {
		return false
	}
	lost := before &^ after
	if lost&program.Escalate != 0 || lost&program.Flag != 0 && after&program.Escalate == 0 {
		return true
	}
	return before&program.Rollback == 0 && slices.ContainsFunc(p.old.entities[p.entity].Constraints, judgesByHistory)
}

func judgesByHistory(c *program.Constraint) bool {
	verdict := *c
	verdict.Within, verdict.Message = nil, nil // these only add words to a trace
	return verdict.ReadsHistory()
}
