package repo

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

// noSkill is the name in the one row of an empty index.
const noSkill = "None"

var skillSections = []string{"Use", "Do Not Use", "Procedure", "Validation", "Recovery", "Provenance"}

type skillFacts struct {
	File           string          `json:"file"`
	Lines          map[string]int  `json:"lines"`
	Name           string          `json:"name"`
	HasFolder      bool            `json:"has_folder"`
	HasFile        bool            `json:"has_file"`
	HasReadme      bool            `json:"has_readme"`
	Readable       bool            `json:"readable"`
	HasFrontMatter bool            `json:"has_front_matter"`
	Keys           []string        `json:"front_matter_keys"`
	DeclaredName   string          `json:"declared_name"`
	Description    string          `json:"description"`
	Rows           []indexRowFacts `json:"index_rows"`
	sectionFacts   `json:",inline"`
}

type indexRowFacts struct {
	place         `json:",inline"`
	Status        string `json:"status"`
	Trigger       string `json:"trigger"`
	SameTriggerAs string `json:"same_trigger_as"` // an earlier row's skill
	reviewFacts   `json:",inline"`
}

func (o *observation) indexRows() []record.IndexRow {
	if index := o.note(record.SkillIndex); index != nil {
		return index.IndexRows()
	}
	return nil
}

// skillSnapshots describes each skill that has a directory, a row in the index, or both.
func (o *observation) skillSnapshots(encoder *encoder) (snapshots []Snapshot) {
	var skills []*skillFacts
	byName := map[string]*skillFacts{}
	skillNamed := func(written string) *skillFacts {
		name := norm.NFC.String(written)
		if byName[name] == nil {
			byName[name] = &skillFacts{Name: name, File: record.SkillsDir + "/" + written + "/SKILL.md"}
			skills = append(skills, byName[name])
		}
		return byName[name]
	}
	for _, name := range o.skills {
		skillNamed(name).HasFolder = true
	}
	for i, e := range o.entries {
		inside, isSkill := strings.CutPrefix(e.file, record.SkillsDir+"/")
		switch name, file, _ := strings.Cut(inside, "/"); {
		case isSkill && file == "README.md":
			skillNamed(name).HasReadme = true
		case isSkill && file == "SKILL.md":
			skillNamed(name).read(o.kept[i])
		}
	}
	triggers := map[string]string{}
	for _, row := range o.indexRows() {
		if row.Skill == noSkill {
			continue
		}
		skill, trigger := skillNamed(row.Skill), strings.Join(strings.Fields(strings.ToLower(row.Trigger)), " ")
		skill.Rows = append(skill.Rows, indexRowFacts{
			place{record.SkillIndex, row.Line}, row.Status, row.Trigger, triggers[trigger], o.review(row.LastVerified, row.ReviewAfterDays),
		})
		if trigger != "" && triggers[trigger] == "" {
			triggers[trigger] = row.Skill
		}
	}
	for _, skill := range skills {
		snapshots = append(snapshots, snapshotOf(encoder, SkillEntity, skill.File, skill))
	}
	return snapshots
}

func (s *skillFacts) read(note *record.Note) {
	s.HasFile = true
	if note == nil {
		return
	}
	s.Readable, s.HasFrontMatter, s.sectionFacts = true, note.Front != markdown.Span{}, sectionsOf(note, skillSections)
	s.DeclaredName, s.Description = norm.NFC.String(note.Value("name")), note.Value("description")
	for _, field := range note.Fields {
		s.Keys = append(s.Keys, field.Name)
	}
	slices.Sort(s.Keys)
	s.Keys, s.Lines = slices.Compact(s.Keys), linesOf(note, "declared_name", "name", "description", "description")
}

// linesOf takes pairs of a fact and the field that it comes from.
func linesOf(note *record.Note, pairs ...string) map[string]int {
	lines := make(map[string]int, len(pairs)/2)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if field, found := note.Field(pairs[1]); found {
			lines[pairs[0]] = field.Line
		}
	}
	return lines
}
