package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"continuum/adapters/internal/repo/doctor"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/plain"
)

// A Judge returns what the Doctor would find if the file at path held text or, with no path, as things are.
type Judge func(ctx context.Context, path, text string) ([]doctor.Finding, error)

// An Editor edits the records of one worktree.
type Editor struct {
	Root  string
	Now   time.Time // ids and dates are in its zone
	Judge Judge
}

// A Target says which record an edit is for.
type Target struct {
	ID string `json:"id"` // or its slug; "" is the current branch's
}

// An Outcome says how a record stands after an edit.
type Outcome struct {
	WorkID         string        `json:"work_id,omitempty"`
	InitiativeID   string        `json:"initiative_id"`
	Path           string        `json:"path"`
	Status         record.Status `json:"status"`
	Branch         string        `json:"branch"`
	Route          string        `json:"route"`
	ExternalParent string        `json:"external_parent"`
	DependsOn      []string      `json:"depends_on"`
	OwnedPaths     []string      `json:"owned_paths"`
	NextAction     string        `json:"next_action"`

	CommitReference string   `json:"commit_reference,omitempty"`
	Candidate       string   `json:"candidate,omitempty"`
	Decision        string   `json:"decision,omitempty"`
	Destination     string   `json:"destination,omitempty"`
	Notices         []string `json:"notices,omitempty"`
}

func (o *Outcome) describe(path string, note *record.Note) {
	w := note.Work() // an Initiative's fields are among these
	o.WorkID, o.InitiativeID, o.Path, o.Status, o.NextAction = w.ID, w.Initiative, path, w.Status, w.NextAction
	o.Branch, o.Route, o.ExternalParent, o.DependsOn, o.OwnedPaths = w.Branch, w.Route, w.ExternalParent, w.DependsOn, w.OwnedPaths
}

// An Objection is the Doctor's, to an edit that was therefore not made.
type Objection struct {
	Path     string
	Findings []doctor.Finding
}

func (o *Objection) Error() string { return strings.Join(o.Lines(), " ") }

// Unwrap makes it a [writer.Refusal].
func (o *Objection) Unwrap() error { return writer.Refusal(o.Path + " was not written") }

// Lines words the objection.
func (o *Objection) Lines() []string {
	lines := []string{plain.Escaped(o.Path) + " was not written, because the Doctor would find this:"}
	for _, finding := range o.Findings {
		lines = append(lines, finding.String())
	}
	if !slices.ContainsFunc(o.Findings, func(f doctor.Finding) bool { return f.Rule != "WorkLifecycle" }) {
		lines = append(lines, "A move is also judged from the last commit. If the status has changed since then, commit that first.")
	}
	return lines
}

// isError counts a rule that could not be checked, since that is no pass.
func isError(f doctor.Finding) bool {
	return f.Severity == doctor.Error || f.Severity == doctor.Undecided
}

// A sheet is a record that is being edited.
type sheet struct {
	*edit.Draft
	id, path string
	saved    []byte // nil for a new one
	outcome  Outcome
	closing  bool // then errors that it already had count against it too
}

func (s *sheet) isInitiative() bool { return strings.HasPrefix(s.id, record.InitiativePrefix) }

func (s *sheet) status() record.Status { return record.Status(s.Value("status")) }

func (s *sheet) notice(text string) { s.outcome.Notices = append(s.outcome.Notices, text) }

// revise makes a change to a record, whatever its status.
func (d Editor) revise(ctx context.Context, target Target, change func(*sheet) error) (*Outcome, error) {
	w, err := d.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	s, err := d.find(ctx, target.ID)
	if err != nil {
		return nil, err
	}
	if err := change(s); err != nil && s.Err() == nil { // a missing part is the deeper cause, which save reports
		return nil, err
	}
	return d.save(ctx, w, s)
}

// advance is revise, for a record that has not ended.
func (d Editor) advance(ctx context.Context, target Target, change func(*sheet) error) (*Outcome, error) {
	return d.revise(ctx, target, func(s *sheet) error {
		if s.status().Terminal() {
			return writer.Refusal(fmt.Sprintf("%s is already %s; further work gets a record of its own", s.id, s.status()))
		}
		return change(s)
	})
}

func (d Editor) lock(ctx context.Context) (*writer.Writer, error) {
	if err := d.checkRoot(); err != nil {
		return nil, err
	}
	return writer.Open(ctx, d.Root)
}

func (d Editor) save(ctx context.Context, w *writer.Writer, s *sheet) (*Outcome, error) {
	if err := s.Err(); err != nil {
		return nil, writer.Refusal(fmt.Sprintf("cannot edit %s: %v", s.path, err))
	}
	findings, err := d.objections(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("%s was not written, because the Doctor could not judge it: %w", s.path, err)
	}
	if slices.ContainsFunc(findings, isError) {
		return nil, &Objection{s.path, slices.DeleteFunc(findings, func(f doctor.Finding) bool { return !isError(f) })}
	}
	for _, finding := range findings {
		s.notice(finding.String())
	}
	s.outcome.describe(s.path, s.Note)
	if s.saved != nil && s.Text == string(s.saved) {
		return &s.outcome, nil
	}
	return &s.outcome, w.Write(writer.Change{Path: s.path, Old: s.saved, New: []byte(s.Text)})
}

// objections returns the errors and warnings that the edit would bring. Those
// that are there already must not stand in the way of a checkpoint.
func (d Editor) objections(ctx context.Context, s *sheet) ([]doctor.Finding, error) {
	after, err := d.faults(ctx, s.path, s.Text)
	if err != nil || len(after) == 0 {
		return nil, err
	}
	before, err := d.faults(ctx, "", "")
	if s.closing {
		before = slices.DeleteFunc(before, func(f doctor.Finding) bool { return f.File == s.path && isError(f) })
	}
	return without(after, before), err
}

// faults is the [Judge]'s answer, but for what only informs.
func (d Editor) faults(ctx context.Context, path, text string) ([]doctor.Finding, error) {
	findings, err := d.Judge(ctx, path, text)
	return slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Severity == doctor.Info }), err
}

// without drops one finding for each that is known, on whatever line: an edit moves lines.
func without(findings, known []doctor.Finding) []doctor.Finding {
	key := func(f doctor.Finding) [3]string { return [3]string{f.Rule, f.File, f.Message} }
	counts := map[[3]string]int{}
	for _, f := range known {
		counts[key(f)]++
	}
	return slices.DeleteFunc(findings, func(f doctor.Finding) bool {
		counts[key(f)]--
		return counts[key(f)] >= 0
	})
}

func (d Editor) date(s *sheet) { s.SetField("last_verified_at", d.Now.Format(time.DateOnly)) }

// needed makes each text one line, and names the first that is empty.
func needed(texts ...namedText) error {
	for _, t := range texts {
		*t.text = edit.Line(*t.text)
		if *t.text == "" {
			return errors.New("the " + t.name + " is missing or empty")
		}
	}
	return nil
}

type namedText struct {
	name string
	text *string
}
