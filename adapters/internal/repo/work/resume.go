package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/git"
	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
)

const mostListed = 20

// A Briefing is what a fresh agent needs to carry on.
type Briefing struct {
	Found    bool `json:"found"` // whether there is a record to resume
	*Outcome `json:",inline"`
	Title    string `json:"title,omitempty"`

	Sections     []Excerpt           `json:"sections,omitempty"`
	Related      []Summary           `json:"related,omitempty"` // its parent, dependencies and children; or, with no record, all unfinished work
	Uncommitted  []string            `json:"uncommitted,omitempty"`
	CommitsSince []string            `json:"commits_since,omitempty"` // the record's last
	Problems     []string            `json:"problems,omitempty"`      // that the Doctor finds in the record
	BeforeClose  []string            `json:"before_close,omitempty"`  // what else it would find if the record were closed now
	Decisions    []decisions.Summary `json:"decisions,omitempty"`     // the newest about its owned paths
	Skills       []Skill             `json:"skills,omitempty"`
}

// An Excerpt is a section of a record, without what is still as the template had it.
type Excerpt struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// A Summary is another record, in brief.
type Summary struct {
	Relation   string        `json:"relation,omitempty"`
	ID         string        `json:"id"`
	Status     record.Status `json:"status"`
	Branch     string        `json:"branch,omitempty"`
	NextAction string        `json:"next_action"`
	OpenGates  []string      `json:"open_gates,omitempty"` // of an Initiative
}

// A Skill is a procedure that the project keeps.
type Skill struct {
	Name    string `json:"name"`
	Trigger string `json:"trigger"`
	Status  string `json:"status"`
}

// Resume gathers the briefing for a record or, with no id, for the current branch. It writes nothing.
func (d Editor) Resume(ctx context.Context, id string) (*Briefing, error) {
	b := &Briefing{Skills: d.skills()}
	changes, err := d.uncommitted(ctx)
	inGit := !errors.Is(err, git.ErrNoRepository)
	b.Uncommitted = first(changes, mostListed)
	if err != nil && inGit {
		return nil, err
	}
	s, err := d.find(ctx, id)
	if errors.Is(err, errNoRecord) || errors.Is(err, git.ErrNoRepository) {
		others, err := d.unfinished()
		for _, other := range others {
			b.Related = append(b.Related, other.summary("unfinished"))
		}
		return b, err
	} else if err != nil {
		return nil, err
	}
	b.Found, b.Outcome, b.Title = true, new(Outcome), s.Value("title")
	b.describe(s.path, s.Note)
	b.Sections, b.Related = d.excerpts(s), d.related(s)
	b.Decisions, _ = d.decisionsAbout(b.OwnedPaths) // the Doctor reports a journal that cannot be read
	b.Decisions = b.Decisions[:min(len(b.Decisions), mostListed)]
	if inGit {
		b.CommitsSince = d.commitsSince(ctx, s.path)
	}
	return b, d.examine(ctx, s, b)
}

func (s *sheet) summary(relation string) Summary {
	summary := Summary{Relation: relation, ID: s.id, Status: s.status(), Branch: s.Value("branch"), NextAction: s.Value("next_action")}
	for _, gate := range s.Initiative().Gates() {
		if !gate.Closed() {
			summary.OpenGates = append(summary.OpenGates, edit.Typed(gate.Name))
		}
	}
	return summary
}

// related leaves out records that cannot be read, of which the Doctor speaks.
func (d Editor) related(s *sheet) (summaries []Summary) {
	ids, _ := d.ids()
	dependencies := s.List("depends_on")
	for _, id := range ids {
		var relation string
		switch {
		case id == s.id:
		case id == s.Value("initiative_id"):
			relation = "parent"
		case slices.Contains(dependencies, id):
			relation = "dependency"
		case s.isInitiative():
			relation = "child"
		}
		if relation == "" {
			continue
		}
		if other, err := d.open(id); err == nil && (relation != "child" || other.Value("initiative_id") == s.id) {
			summaries = append(summaries, other.summary(relation))
		}
	}
	return summaries
}

func (d Editor) excerpts(s *sheet) (excerpts []Excerpt) {
	path := record.WorkTemplate
	if s.isInitiative() {
		path = record.InitiativeTemplate
	}
	boilerplate := map[string]bool{"": true}
	if template, _, _ := d.read(path); template != nil {
		for _, line := range linesOf(template.Text) {
			boilerplate[strings.TrimSpace(line)] = true
		}
	}
	add := func(title string, body markdown.Span) {
		lines := linesOf(s.Slice(body))
		isRow := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "|") }
		isStock := func(line string) bool { return boilerplate[strings.TrimSpace(line)] }
		hasOwnRow := slices.ContainsFunc(lines, func(line string) bool { return isRow(line) && !isStock(line) })
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return isStock(line) && (!hasOwnRow || !isRow(line)) || title == "" && strings.HasPrefix(line, "# ")
		})
		for i, line := range lines {
			lines[i] = edit.Typed(line)
		}
		if len(lines) > 0 {
			excerpts = append(excerpts, Excerpt{cmp.Or(title, "Notes"), lines})
		}
	}
	opening := s.Whole().Body
	if len(s.Sections) > 0 {
		opening.End = s.Sections[0].Start
	}
	add("", opening)
	for _, section := range s.Sections {
		add(section.Title, section.Body)
	}
	return excerpts
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// commitsSince lists what has been committed since the record last was, and so may be missing from it.
func (d Editor) commitsSince(ctx context.Context, path string) []string {
	last, _ := git.Line(ctx, d.Root, "log", "-1", "--format=%H", "--", ":(literal)"+path) // it fails before the first commit
	if last == "" {
		return nil
	}
	log, _ := git.Line(ctx, d.Root, "log", "--first-parent", "--format=%h %s", last+"..HEAD")
	return first(linesOf(log), mostListed)
}

func (d Editor) skills() (skills []Skill) {
	index, _, _ := d.read(record.SkillIndex)
	if index == nil {
		return nil
	}
	for _, row := range index.IndexRows() {
		if row.Skill != "None" && row.Status != "deprecated" {
			skills = append(skills, Skill{row.Skill, row.Trigger, row.Status})
		}
	}
	return skills
}

// examine asks the Doctor about the record as it is, and as it would be once closed.
func (d Editor) examine(ctx context.Context, s *sheet, b *Briefing) error {
	present, err := d.faults(ctx, "", "")
	for _, finding := range present {
		if finding.File == s.path || strings.HasSuffix(finding.File, decisions.JournalPath) {
			b.Problems = append(b.Problems, finding.String())
		}
	}
	if err != nil || s.status().Terminal() {
		return err
	}
	d.finish(s, "none")
	if s.Err() != nil {
		b.BeforeClose = []string{fmt.Sprintf("%s: %v", s.path, s.Err())}
		return nil //nolint:nilerr // it is part of the briefing
	}
	closed, err := d.faults(ctx, s.path, s.Text)
	for _, finding := range without(closed, present) {
		b.BeforeClose = append(b.BeforeClose, finding.String())
	}
	return err
}
