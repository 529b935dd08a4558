package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/english"
)

// A layout names the parts in which the two kinds of record differ.
type layout struct {
	goal, criteria, gates        string // sections
	checkpoint                   string
	step, validation, nextAction string // its bullets
}

func (s *sheet) layout() layout {
	if s.isInitiative() {
		return layout{
			"Goal And Boundaries", record.OverallAcceptanceSection, record.SharedGatesSection, "Coordination Checkpoint",
			"Completed coordination step", "Shared validation or decision evidence", "Next allowed coordination action",
		}
	}
	return layout{
		record.AcceptanceSection, record.AcceptanceSection, record.GatesSection, record.CheckpointSection,
		"Last completed step", "Validation", "Next allowed action",
	}
}

// A Checkpoint is what the next agent needs to know. The first three are required.
type Checkpoint struct {
	Target         `json:",inline"`
	CompletedStep  string   `json:"completed_step"`
	Validation     string   `json:"validation"`
	NextAction     string   `json:"next_action"`
	Commit         string   `json:"commit"`
	WorktreeStatus string   `json:"worktree_status"`
	Risks          string   `json:"risks"`       // if "", those already recorded stay
	OwnedPaths     []string `json:"owned_paths"` // if any, they replace the list
}

// Checkpoint records how far the work has got.
func (d Editor) Checkpoint(ctx context.Context, c Checkpoint) (*Outcome, error) {
	paths, err := repositoryPaths(c.OwnedPaths)
	if err = cmp.Or(err, needed(namedText{"completed step", &c.CompletedStep}, namedText{"validation", &c.Validation}, namedText{"next action", &c.NextAction})); err != nil {
		return nil, err
	}
	c.Commit, c.WorktreeStatus, c.Risks = cmp.Or(edit.Line(c.Commit), "this checkpoint commit"), edit.Line(c.WorktreeStatus), edit.Line(c.Risks)
	return d.advance(ctx, c.Target, func(s *sheet) error {
		if c.WorktreeStatus == "" {
			changes, err := d.uncommitted(ctx)
			c.WorktreeStatus = cmp.Or(edit.Line(strings.Join(first(changes, 8), "; ")), "clean before checkpoint update")
			if errors.Is(err, git.ErrNoRepository) {
				c.WorktreeStatus = git.ErrNoRepository.Error()
			} else if err != nil {
				return err
			}
		}
		d.record(s, c)
		s.outcome.CommitReference = c.Commit
		return s.own(paths)
	})
}

func (d Editor) record(s *sheet, c Checkpoint) {
	const risks = "Risks or unresolved decisions"
	parts := s.layout()
	s.SetBullet(parts.checkpoint, parts.step, c.CompletedStep)
	s.SetBullet(parts.checkpoint, parts.validation, c.Validation)
	section, _ := s.Section(parts.checkpoint)
	if known, _ := section.Bullet(risks); c.Risks != "" || known.Value == "" {
		s.SetBullet(parts.checkpoint, risks, cmp.Or(c.Risks, "none known"))
	}
	if !s.isInitiative() {
		s.SetBullet(parts.checkpoint, "Commit", c.Commit)
		s.SetBullet(parts.checkpoint, "Worktree status", c.WorktreeStatus)
	}
	s.setNextAction(c.NextAction)
	d.date(s)
}

func (s *sheet) setNextAction(action string) {
	s.SetField("next_action", action)
	s.SetBullet(s.layout().checkpoint, s.layout().nextAction, action)
}

func (s *sheet) own(paths []string) error {
	switch {
	case len(paths) == 0:
	case s.isInitiative():
		return errors.New("an Initiative owns no paths; its tasks do")
	default:
		s.SetList("owned_paths", paths)
	}
	return nil
}

// uncommitted returns the lines of git status --short.
func (d Editor) uncommitted(ctx context.Context) ([]string, error) {
	if _, err := git.Find(d.Root); err != nil {
		return nil, err
	}
	output, err := git.Read(ctx, d.Root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	lines := git.Fields(output)
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines, err
}

func first(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

// Marks lists the statuses that [Editor.Mark] sets: all but done.
func Marks() []string {
	return []string{string(record.Backlog), string(record.Active), string(record.Blocked), string(record.Review), string(record.Cancelled)}
}

// A Mark is a change of status.
type Mark struct {
	Target     `json:",inline"`
	Status     string   `json:"status"`
	NextAction string   `json:"next_action"`
	OwnedPaths []string `json:"owned_paths"`
}

// Mark moves a record to another status. A WORK that opens with no branch gets the current one.
func (d Editor) Mark(ctx context.Context, m Mark) (*Outcome, error) {
	paths, err := repositoryPaths(m.OwnedPaths)
	if err = cmp.Or(err, oneOf("status", m.Status, Marks())); err != nil {
		return nil, err
	}
	return d.revise(ctx, m.Target, func(s *sheet) error {
		ended := s.status().Terminal()
		s.SetField("status", m.Status)
		if action := edit.Line(m.NextAction); action != "" {
			s.setNextAction(action)
		} else if s.status().Terminal() {
			s.SetField("next_action", "none")
		} else if ended { // it is taken up where its last checkpoint left it
			section, _ := s.Section(s.layout().checkpoint)
			last, _ := section.Bullet(s.layout().nextAction)
			s.SetField("next_action", edit.Typed(last.Value))
		}
		d.date(s)
		if err := s.own(paths); err != nil || s.isInitiative() || !s.status().Open() || d.branchOf(s) != "" {
			return err
		}
		repository, err := git.Find(d.Root)
		if err != nil {
			return err
		}
		branch, err := writer.TaskBranch(ctx, repository, slugOf(s.id))
		s.SetField("branch", branch)
		return err
	})
}

// A Closure is what whoever closes a record vouches for. An Initiative needs only the first two.
type Closure struct {
	Target             `json:",inline"`
	AcceptanceComplete bool   `json:"acceptance_complete"`
	GatesClosed        bool   `json:"gates_closed"`
	PromotionComplete  bool   `json:"promotion_complete"`
	WritebackComplete  bool   `json:"writeback_complete"`
	IntegrationResult  string `json:"integration_result"`
}

// Close marks a record done, if the Doctor's policy lets it be.
func (d Editor) Close(ctx context.Context, c Closure) (*Outcome, error) {
	if err := needed(namedText{"integration result", &c.IntegrationResult}); err != nil {
		return nil, err
	}
	return d.advance(ctx, c.Target, func(s *sheet) error {
		var missing []string
		for i, given := range []bool{c.AcceptanceComplete, c.GatesClosed, c.PromotionComplete || s.isInitiative(), c.WritebackComplete || s.isInitiative()} {
			if !given {
				missing = append(missing, []string{"--acceptance-complete", "--gates-closed", "--promotion-complete", "--writeback-complete"}[i])
			}
		}
		if missing != nil {
			return writer.Refusal(fmt.Sprintf("%s stays open until you confirm %s", s.id, english.List(missing)))
		}
		s.closing = true
		d.finish(s, c.IntegrationResult)
		return nil
	})
}

func (d Editor) finish(s *sheet, result string) {
	s.SetField("status", string(record.Done))
	s.SetField("next_action", "none")
	d.date(s)
	if s.isInitiative() {
		s.SetBullet("Integration And Closure", "Final outcome", result)
		return
	}
	for _, label := range []string{"Acceptance complete", "Required gates closed", "Experience Promotion complete", "Durable writeback complete"} {
		s.SetBullet(record.ClosureSection, label, "yes")
	}
	s.SetBullet(record.ClosureSection, "Integration result", result)
}
