package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/english"
	"continuum/lang/plain"
)

const pending = "pending"

// GateStatuses lists the statuses that [Editor.Gate] sets, the default first.
func GateStatuses() []string { return []string{pending, "passed", "waived", "failed"} }

// A Gate is an approval that is asked for, given or withheld.
type Gate struct {
	Target   `json:",inline"`
	Name     string `json:"gate"`
	Owner    string `json:"owner"`
	Evidence string `json:"evidence"` // what is required of a pending gate, or what settled another
	Status   string `json:"status"`   // if "", a new gate is pending and an old one stays as it is
}

// Gate adds a gate, or changes the one of that name.
func (d Editor) Gate(ctx context.Context, g Gate) (*Outcome, error) {
	g.Owner, g.Evidence = edit.Line(g.Owner), edit.Line(g.Evidence)
	status := cmp.Or(g.Status, pending)
	if err := cmp.Or(needed(namedText{"gate's name", &g.Name}), oneOf("status of a gate", status, GateStatuses())); err != nil {
		return nil, err
	}
	if status != pending && g.Evidence == "" {
		return nil, fmt.Errorf("a gate that is %s needs its evidence", status)
	}
	return d.advance(ctx, g.Target, func(s *sheet) error {
		gates, evidence := s.Work().Gates(), edit.Cell{Column: "Required evidence", Usual: 2}
		if s.isInitiative() {
			gates, evidence = s.Initiative().Gates(), edit.Cell{Column: "Evidence", Usual: 3}
		}
		var old record.Gate
		at := slices.IndexFunc(gates, func(gate record.Gate) bool { return sameWords(edit.Typed(gate.Name), g.Name) })
		if at >= 0 {
			old = gates[at]
		} else {
			at = slices.IndexFunc(gates, func(gate record.Gate) bool { return gate.Name+gate.Owner+gate.Evidence == "" })
		}
		if g.Owner == "" && old.Owner == "" {
			return fmt.Errorf("the gate %s is new or has no owner, so it needs one", plain.Quoted(g.Name))
		}
		var cells []edit.Cell
		if old.Name == "" {
			cells = append(cells, edit.Cell{Column: "Gate", Value: g.Name})
		}
		if g.Owner != "" {
			cells = append(cells, edit.Cell{Column: "Owner", Usual: 1, Value: g.Owner})
		}
		evidence.Value = withOutcome(old.Evidence, g.Evidence)
		if g.Evidence != "" {
			if status == pending && old.Status == pending {
				evidence.Value = g.Evidence
			}
			cells = append(cells, evidence)
		}
		if g.Status != "" || old.Name == "" {
			cells = append(cells, edit.Cell{Column: "Status", Usual: evidence.Usual + 1, Value: status})
		}
		if at >= 0 {
			s.SetCells(gates[at].Row, cells...)
		} else {
			s.AddRow(s.layout().gates, cells...)
		}
		if !s.isInitiative() && s.Value("route") != governed {
			s.SetField("route", governed)
			s.SetBullet(record.RouteSection, "Selected route", governed)
			s.notice("the route is now governed, since only governed work waits for its gates")
		}
		return nil
	})
}

func withOutcome(cell, outcome string) string {
	if cell == "" {
		return outcome
	}
	return edit.Typed(cell) + "; Outcome: " + outcome
}

// Criteria are acceptance criteria to add, and those that are now met.
type Criteria struct {
	Target `json:",inline"`
	Add    []string `json:"add"`
	Met    []string `json:"met"`
}

// Criteria adds boxes, and ticks them.
func (d Editor) Criteria(ctx context.Context, c Criteria) (*Outcome, error) {
	if len(c.Add)+len(c.Met) == 0 {
		return nil, errors.New("give a criterion to add, or one that is met")
	}
	return d.advance(ctx, c.Target, func(s *sheet) error {
		if err := cmp.Or(s.addCriteria(c.Add), checkCount("criteria", c.Met)); err != nil {
			return err
		}
		for _, text := range c.Met {
			box, others := s.criterion(edit.Line(text))
			if box == nil {
				return writer.Refusal(fmt.Sprintf("%s has no criterion %s; %s", s.id, plain.Quoted(text), listed(others)))
			}
			s.Tick(*box)
		}
		return nil
	})
}

func (s *sheet) addCriteria(texts []string) error {
	if err := checkCount("criteria", texts); err != nil {
		return err
	}
	for _, text := range texts {
		if err := needed(namedText{"criterion", &text}); err != nil {
			return err
		}
		if record.IsPlaceholder(markdown.Checkbox{Text: text}) {
			return fmt.Errorf("the criterion %s reads as a template's blank, which holds nothing up; say what must be true", plain.Quoted(text))
		}
		if box, _ := s.criterion(text); box == nil {
			s.AddCheckbox(s.layout().criteria, text)
		}
	}
	return nil
}

// criterion returns the box with that text, or else the texts of all.
func (s *sheet) criterion(text string) (found *markdown.Checkbox, others []string) {
	boxes := s.Work().Criteria()
	if s.isInitiative() {
		boxes = s.Initiative().Criteria()
	}
	for _, box := range boxes {
		if !sameWords(edit.Typed(box.Text), text) {
			others = append(others, edit.Typed(box.Text))
		} else if found == nil || found.Checked {
			found = &box
		}
	}
	return found, others
}

func listed(texts []string) string {
	if len(texts) == 0 {
		return "it has none"
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = plain.Quoted(text)
	}
	return "it has " + english.List(first(quoted, 10))
}
