package gate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"continuum/adapters/service"
	"continuum/lang/english"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
)

// minCitationsConstant names the threshold that also decides when there are enough citations to judge.
const minCitationsConstant = "min_outbound_edges"

// loadPolicy loads the policy. The configuration's citation parameters override its constants of the same names.
func (a *Agent) loadPolicy() (err error) {
	path := a.path(a.config.Policy)
	if a.policy, err = service.Load(path, service.LoadOptions{}); err != nil {
		return err
	}
	text, hasThresholds := constant(a.policy.Program(), minCitationsConstant)
	a.minCitations, _ = strconv.Atoi(text) // anything but a whole number leaves citations not evaluable
	if p := a.config.Citation; p != nil {
		a.minCitations = p.MinOutboundEdges
		set := map[string]string{
			minCitationsConstant:        strconv.Itoa(p.MinOutboundEdges),
			"min_cluster_size":          strconv.Itoa(p.MinClusterSize),
			"min_reciprocal_edges":      strconv.Itoa(p.MinReciprocalEdges),
			"max_external_degree_ratio": strconv.FormatFloat(*p.MaxExternalDegreeRatio, 'f', -1, 64),
		}
		if hasThresholds {
			if a.policy, err = service.Load(path, service.LoadOptions{Set: set}); err != nil {
				return err
			}
		}
	}
	if err := errors.Join(a.policy.CheckEntity(sessionEntity), a.policy.CheckEntity(profileEntity)); err != nil {
		return fmt.Errorf("%s cannot govern an outbound agent: %w", a.config.Policy, err)
	}
	var changes []string
	for _, entity := range a.policy.Program().Entities {
		// Freezes and reviews are looked up by these.
		if key := map[string]string{sessionEntity: "session_id", profileEntity: "agent_id"}[entity.Name]; key != "" && (entity.Key == nil || entity.Key.Name != key) {
			changes = append(changes, fmt.Sprintf(`the key of %s must be %s (write "%[2]s: identifier key")`, entity.Name, key))
		}
	}
	if changes != nil {
		return fmt.Errorf("%s cannot govern an outbound agent: %s", a.config.Policy, english.List(changes))
	}
	return nil
}

// Warnings returns the policy's warnings, such as that a constraint is never enforced.
func (a *Agent) Warnings() []string { return a.policy.WarningMessages() }

// constant returns a constant's value as JSON.
func constant(policy *program.Program, name string) (text string, found bool) {
	for _, entry := range policy.IR.Constants {
		if entry.Name.Text == name {
			return string(ir.AppendJSON(nil, entry.Value.Value)), true
		}
	}
	return "", false
}

func reads(constraint *program.Constraint, field string) bool {
	return slices.ContainsFunc([]*eval.Expr{constraint.Holds, constraint.ReadyWhen}, func(e *eval.Expr) bool {
		return e != nil && slices.ContainsFunc(e.Fields(), func(f *eval.Field) bool { return f.Name == field })
	})
}

// constraintOn returns the name of the first constraint that reads a field, or else the field's.
func (a *Agent) constraintOn(field string) string {
	for _, entity := range a.policy.Program().Entities {
		for _, constraint := range entity.Constraints {
			if reads(constraint, field) {
				return constraint.Name
			}
		}
	}
	return field
}
