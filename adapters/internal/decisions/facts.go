package decisions

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"continuum/lang/program"
)

// Facts describe a memory for a policy, which alone says what is acceptable.
type Facts struct {
	Decisions       []Fact   `json:"decisions"` // newest first; none is deleted
	UnreadableLines []int    `json:"unreadable_lines"`
	HiddenEdits     []int    `json:"hidden_edits"` // their lines
	Conflicts       []string `json:"conflicts"`    // each in words
	Secrets         int      `json:"secrets"`      // that an audit is certain of
}

// A Fact is one decision, without its answer.
type Fact struct {
	ID          string   `json:"id"`
	Question    string   `json:"question"`
	Status      string   `json:"status"`
	Priority    string   `json:"priority"`
	AgeDays     int64    `json:"age_days"`
	Tags        []string `json:"tags"`
	Files       []string `json:"files"`
	Constraints []string `json:"constraints"`
	// MissingFiles no longer exist.
	MissingFiles []string `json:"missing_files"`
	// Unenforced are the constraints that none of the given policies enforces.
	Unenforced []string `json:"unenforced"`
}

// Facts observes the whole memory, beside the policies that should enforce its decisions.
func (m *Memory) Facts(policies []*program.Program) (*Facts, error) {
	const shown = 100
	enforced := set[string]{}
	for _, policy := range policies {
		for _, entity := range policy.Entities {
			for _, c := range entity.Constraints {
				enforced[c.Name], enforced[policy.IR.Domain.Text+"."+c.Name] = struct{}{}, struct{}{}
			}
		}
	}
	audit, err := m.Audit()
	if err != nil {
		return nil, err
	}
	if audit.unread > 0 {
		return nil, errors.New(audit.Notices[0]) // a count that is too low would be a silent pass
	}
	v, err := m.view(everything)
	if err != nil {
		return nil, err
	}
	defer v.close()
	facts := &Facts{Secrets: audit.High}
	for _, f := range v.flaws {
		facts.UnreadableLines = append(facts.UnreadableLines, int(f.Line))
	}
	for _, row := range v.hidden {
		facts.HiddenEdits = append(facts.HiddenEdits, int(v.details[row].Line))
	}
	for _, c := range v.conflicts() {
		facts.Conflicts = append(facts.Conflicts, v.describe(c))
	}
	now := m.Now()
	facts.Decisions, err = readEach(v, v.newest, func(d *Decision) Fact {
		files := projectPaths(m.root, d.Files)
		return Fact{
			ID: d.ID, Question: abridged(d.Question, shown), Status: d.Status, Priority: d.Priority, Tags: d.Tags, Files: files, Constraints: d.Constraints,
			AgeDays:    int64(now.Sub(time.UnixMilli(d.created())).Hours() / 24),
			Unenforced: slices.DeleteFunc(slices.Clone(d.Constraints), enforced.has),
			MissingFiles: slices.DeleteFunc(slices.Clone(files), func(file string) bool {
				_, err := v.root.Lstat(file)
				return !errors.Is(err, fs.ErrNotExist)
			}),
		}
	})
	return facts, err
}
