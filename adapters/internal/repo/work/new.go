package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
)

const (
	governed  = "governed"
	dedicated = "dedicated"
)

// Routes lists a WORK's routes, the default first.
func Routes() []string { return []string{"tracked", governed} }

// Isolations lists the values of a WORK's worktree field.
func Isolations() []string { return []string{"current", dedicated} }

// A Start is what every new record takes. Only the slug is needed.
type Start struct {
	Target     `json:",inline"` // the id, in place of one made from the time and the slug
	Slug       string           `json:"slug"`
	Title      string           `json:"title"`
	Goal       string           `json:"goal"`
	Criteria   []string         `json:"criteria"`
	NextAction string           `json:"next_action"`
}

// A NewWork describes a task.
type NewWork struct {
	Start          `json:",inline"`
	Route          string   `json:"route"`
	Risk           string   `json:"risk"`
	Worktree       string   `json:"worktree"`
	OwnedPaths     []string `json:"owned_paths"`
	DependsOn      []string `json:"depends_on"`
	Initiative     string   `json:"initiative"`
	ExternalParent string   `json:"external_parent"`
	Backlog        bool     `json:"backlog"` // it is not begun, and has no branch yet
}

// New writes a WORK record for the current branch, from the repository's own template.
func (d Editor) New(ctx context.Context, n NewWork) (*Outcome, error) {
	n.Route, n.ExternalParent = cmp.Or(n.Route, Routes()[0]), edit.Line(n.ExternalParent)
	paths, err := repositoryPaths(n.OwnedPaths)
	if err = cmp.Or(err, checkCount("dependencies", n.DependsOn), oneOf("route", n.Route, Routes()), oneOf("worktree", cmp.Or(n.Worktree, dedicated), Isolations())); err != nil {
		return nil, err
	}
	if n.Initiative != "" && n.ExternalParent != "" {
		return nil, errors.New("a task has one parent: give an initiative or an external parent")
	}
	n.NextAction = cmp.Or(edit.Line(n.NextAction), "clarify acceptance criteria")
	return d.create(ctx, record.WorkPrefix, record.WorkTemplate, n.Start, func(s *sheet, repository git.Repository, branch string) error {
		if n.Worktree == "" && repository.GitDir != repository.CommonDir {
			n.Worktree = dedicated
		}
		s.SetField("work_id", s.id)
		s.SetField("route", n.Route)
		s.SetField("risk", cmp.Or(edit.Line(n.Risk), "normal"))
		s.SetField("worktree", cmp.Or(n.Worktree, Isolations()[0]))
		s.SetField("external_parent", n.ExternalParent)
		s.SetList("owned_paths", paths)
		s.SetBullet(record.RouteSection, "Selected route", n.Route)
		s.SetBullet(record.RouteSection, "Isolation", map[bool]string{true: "dedicated worktree", false: "task branch"}[n.Worktree == dedicated])
		if n.Backlog {
			s.SetField("status", string(record.Backlog))
			branch = ""
		}
		s.SetField("branch", branch)
		return d.relate(s, n)
	})
}

// relate names the parent and the dependencies.
func (d Editor) relate(s *sheet, n NewWork) (err error) {
	if n.Initiative != "" {
		if n.Initiative, err = d.resolve(n.Initiative, record.InitiativePrefix); err != nil {
			return err
		}
	}
	s.SetField("initiative_id", n.Initiative)
	var ids []string
	for _, name := range n.DependsOn {
		if name == s.id {
			return writer.Refusal(s.id + " cannot depend on itself")
		}
		id, err := d.resolve(name, record.WorkPrefix)
		if err != nil {
			return err
		}
		first, err := d.open(id)
		if err != nil {
			return err
		}
		if first.status() != record.Done && s.status() == record.Active {
			s.SetField("status", string(record.Blocked))
			s.notice(fmt.Sprintf("it starts blocked, since %s is %s; when that is done, use mark --status active", id, first.status()))
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	s.SetList("depends_on", ids)
	return nil
}

// NewInitiative writes the record of a goal that several tasks will serve.
func (d Editor) NewInitiative(ctx context.Context, start Start) (*Outcome, error) {
	start.NextAction = cmp.Or(edit.Line(start.NextAction), "define independently deliverable child work")
	return d.create(ctx, record.InitiativePrefix, record.InitiativeTemplate, start, func(s *sheet, _ git.Repository, _ string) error {
		s.SetField("initiative_id", s.id)
		return nil
	})
}

func (d Editor) create(ctx context.Context, prefix, template string, start Start, fill func(s *sheet, repository git.Repository, branch string) error) (*Outcome, error) {
	id, err := NewID(prefix, edit.Line(start.Slug), d.Now)
	id = cmp.Or(start.ID, id)
	if err == nil {
		err = cmp.Or(checkID(prefix, id), d.checkRoot())
	}
	if err != nil {
		return nil, err
	}
	repository, err := git.Find(d.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, writer.Refusal(err.Error() + ", and a task needs a branch; run git init first")
	} else if err != nil {
		return nil, err
	}
	branch, err := writer.TaskBranch(ctx, repository, slugOf(id))
	if err != nil {
		return nil, err
	}
	w, err := d.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	s, err := d.blank(id, template)
	if err != nil {
		return nil, err
	}
	title := cmp.Or(edit.Line(start.Title), titleOf(edit.Line(start.Slug)))
	s.SetField("title", title)
	s.SetTitle(title)
	s.SetField("status", string(record.Active))
	if goal := edit.Line(start.Goal); goal != "" {
		s.SetBullet(s.layout().goal, "Goal", goal)
	}
	first := Checkpoint{CompletedStep: "none yet", Validation: "none yet", Commit: "none yet", WorktreeStatus: "not yet recorded", NextAction: start.NextAction}
	d.record(s, first)
	if err := cmp.Or(s.addCriteria(start.Criteria), fill(s, repository, branch)); err != nil {
		return nil, err
	}
	if err := s.Err(); err != nil {
		return nil, writer.Refusal(fmt.Sprintf("cannot fill in %s: %v", template, err))
	}
	return d.save(ctx, w, s)
}

func (d Editor) blank(id, template string) (*sheet, error) {
	if taken, err := writer.Read(d.Root, record.Path(id)); err != nil || taken != nil {
		return nil, cmp.Or[error](err, writer.Refusal(record.Path(id)+" already exists"))
	}
	note, _, err := d.read(template)
	if err != nil || note == nil {
		return nil, cmp.Or[error](err, writer.Refusal(template+" is missing; continuum repo init adds it, and changes nothing else that is there"))
	}
	return &sheet{Draft: edit.New(note), id: id, path: record.Path(id)}, nil
}
