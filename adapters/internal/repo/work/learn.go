package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/plain"
)

const (
	notPromoted = "not-promoted"
	ownRecord   = "work item" // the destination of what is not promoted
	unchecked   = "<learning-check-required>"
)

// Shapes lists the forms in which a lesson can be kept.
func Shapes() []string {
	return []string{"rule", "gotcha", "fact", "runbook", "project-skill", "workflow-feedback"}
}

// Decisions lists what can become of a lesson.
func Decisions() []string { return []string{"promoted", "updated", "no-op", notPromoted} }

func decisionCells(decision, destination, evidence string) []edit.Cell {
	return []edit.Cell{{Column: "Decision", Usual: 2, Value: decision}, {Column: "Destination", Usual: 3, Value: destination}, {Column: "Evidence", Usual: 4, Value: evidence}}
}

func (s *sheet) candidates() ([]record.Candidate, error) {
	if s.isInitiative() {
		return nil, errors.New("lessons belong to a WORK record, and " + s.id + " is an Initiative")
	}
	return s.Work().Candidates(), nil
}

func isSpare(c record.Candidate) bool { return c.Lesson+c.Evidence == "" && c.Decision == pending }

// putCandidate takes the template's spare row, or else adds one.
func (s *sheet) putCandidate(lesson, shape, decision, destination, evidence string) {
	cells := append(decisionCells(decision, destination, evidence), edit.Cell{Column: "Candidate", Value: lesson}, edit.Cell{Column: "Reuse shape", Usual: 1, Value: shape})
	rows := s.Work().Candidates()
	if spare := slices.IndexFunc(rows, isSpare); spare >= 0 {
		s.SetCells(rows[spare].Row, cells...)
	} else {
		s.AddRow(record.CandidatesSection, cells...)
	}
	s.outcome.Candidate, s.outcome.Decision, s.outcome.Destination = lesson, decision, destination
}

// A Lesson is something learnt that may be worth keeping.
type Lesson struct {
	Target      `json:",inline"`
	Candidate   string `json:"candidate"`
	Shape       string `json:"shape"`
	Evidence    string `json:"evidence"`
	Destination string `json:"destination"` // where it may go: paths, with ";" between
}

// LearnAdd records a lesson, as pending.
func (d Editor) LearnAdd(ctx context.Context, l Lesson) (*Outcome, error) {
	paths, err := destinations(l.Destination)
	if err = cmp.Or(err, needed(namedText{"candidate", &l.Candidate}, namedText{"evidence", &l.Evidence}), oneOf("shape", l.Shape, Shapes())); err != nil {
		return nil, err
	}
	return d.advance(ctx, l.Target, func(s *sheet) error {
		rows, err := s.candidates()
		if err != nil {
			return err
		}
		if len(matching(rows, l.Candidate)) > 0 {
			return writer.Refusal(fmt.Sprintf("%s already has the candidate %s", s.id, plain.Quoted(l.Candidate)))
		}
		s.putCandidate(l.Candidate, l.Shape, pending, strings.Join(paths, "; "), "Evidence: "+l.Evidence)
		return nil
	})
}

func matching(rows []record.Candidate, lesson string) []record.Candidate {
	return slices.DeleteFunc(slices.Clone(rows), func(c record.Candidate) bool { return !sameWords(edit.Typed(c.Lesson), lesson) })
}

func destinations(text string) ([]string, error) {
	return repositoryPaths(slices.DeleteFunc(strings.Split(text, ";"), func(part string) bool { return strings.TrimSpace(part) == "" }))
}

// NoLesson says why a task taught nothing worth keeping.
type NoLesson struct {
	Target `json:",inline"`
	Reason string `json:"reason"`
}

// LearnNone records that the question was asked, and that there is no lesson.
func (d Editor) LearnNone(ctx context.Context, n NoLesson) (*Outcome, error) {
	if err := needed(namedText{"reason", &n.Reason}); err != nil {
		return nil, err
	}
	return d.advance(ctx, n.Target, func(s *sheet) error {
		rows, err := s.candidates()
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(rows, isSpare)
		if len(rows) > 0 {
			return writer.Refusal(fmt.Sprintf("%s already has the candidate %s; learn-decide settles one that is pending", s.id, plain.Quoted(rows[0].Lesson)))
		}
		s.putCandidate("No reusable lesson", "fact", notPromoted, ownRecord, "Learning Check: "+n.Reason)
		return nil
	})
}

// A Decision is what became of a lesson.
type Decision struct {
	Target      `json:",inline"`
	Candidate   string `json:"candidate"`
	Decision    string `json:"decision"`
	Reason      string `json:"reason"`
	Destination string `json:"destination"` // if "", the one that was proposed
}

// LearnDecide settles a pending lesson.
func (d Editor) LearnDecide(ctx context.Context, c Decision) (*Outcome, error) {
	if err := cmp.Or(needed(namedText{"candidate", &c.Candidate}, namedText{"reason", &c.Reason}), oneOf("decision", c.Decision, Decisions())); err != nil {
		return nil, err
	}
	return d.advance(ctx, c.Target, func(s *sheet) error {
		all, err := s.candidates()
		rows := matching(all, c.Candidate)
		switch {
		case err != nil:
			return err
		case len(rows) == 0:
			var lessons []string
			for _, row := range slices.DeleteFunc(all, isSpare) {
				lessons = append(lessons, edit.Typed(row.Lesson))
			}
			return writer.Refusal(fmt.Sprintf("%s has no candidate %s; %s", s.id, plain.Quoted(c.Candidate), listed(lessons)))
		case len(rows) > 1:
			return writer.Refusal(fmt.Sprintf("lines %d and %d of %s hold the same candidate; remove one", rows[0].Line, rows[1].Line, s.path))
		case slices.Contains(Decisions(), rows[0].Decision):
			return writer.Refusal(fmt.Sprintf("%s is already decided: %s", plain.Quoted(c.Candidate), rows[0].Decision))
		}
		destination, err := d.destination(c, edit.Typed(rows[0].Destination))
		s.SetCells(rows[0].Row, decisionCells(c.Decision, destination, withOutcome(rows[0].Evidence, c.Reason))...)
		s.outcome.Candidate, s.outcome.Decision, s.outcome.Destination = edit.Typed(rows[0].Lesson), c.Decision, destination
		return err
	})
}

func (d Editor) destination(c Decision, proposed string) (string, error) {
	given := strings.TrimSpace(c.Destination)
	if c.Decision == notPromoted {
		if !sameWords(cmp.Or(given, ownRecord), ownRecord) {
			return "", writer.Refusal("a lesson that is not promoted stays in its record, so it takes no destination")
		}
		return ownRecord, nil
	}
	paths, err := destinations(cmp.Or(given, proposed))
	if err != nil || len(paths) == 0 {
		return "", cmp.Or[error](err, writer.Refusal("a lesson that is "+c.Decision+" needs a destination: the file that now holds it"))
	}
	root, err := os.OpenRoot(d.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for _, path := range paths {
		if _, err := root.Stat(path); err != nil {
			return "", writer.Refusal(fmt.Sprintf("the destination %s is not in the repository; write the lesson there first", plain.Quoted(path)))
		}
	}
	return strings.Join(paths, "; "), nil
}

// Learning is how a record's lessons stand.
type Learning struct {
	WorkID     string      `json:"work_id"`
	Path       string      `json:"path"`
	Complete   bool        `json:"complete"`
	Pending    []string    `json:"pending"`
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is one row of lessons.
type Candidate struct {
	Candidate   string `json:"candidate"`
	Shape       string `json:"shape"`
	Decision    string `json:"decision"`
	Destination string `json:"destination"`
	Evidence    string `json:"evidence_and_outcome"`
}

// LearnStatus lists a record's lessons. With no row at all, the question is still open.
func (d Editor) LearnStatus(ctx context.Context, id string) (*Learning, error) {
	s, err := d.find(ctx, id)
	if err != nil {
		return nil, err
	}
	rows, err := s.candidates()
	l := &Learning{WorkID: s.id, Path: s.path}
	for _, row := range rows {
		lesson := cmp.Or(edit.Typed(row.Lesson), unchecked)
		l.Candidates = append(l.Candidates, Candidate{lesson, row.Shape, row.Decision, edit.Typed(row.Destination), edit.Typed(row.Evidence)})
		if !slices.Contains(Decisions(), row.Decision) {
			l.Pending = append(l.Pending, lesson)
		}
	}
	if len(rows) == 0 {
		l.Pending = []string{unchecked}
	}
	l.Complete = len(l.Pending) == 0
	return l, err
}
