package record

import (
	"path"
	"strings"
)

// Where things are kept, from the repository's root.
const (
	NotesDir           = "zettelkasten"
	WorkDir            = NotesDir + "/work"
	TemplatesDir       = NotesDir + "/templates"
	EntryNote          = NotesDir + "/AI.md" // it holds the baseline
	WorkTemplate       = TemplatesDir + "/work-item.md"
	InitiativeTemplate = TemplatesDir + "/initiative.md"
	SkillsDir          = "project-skills"
	SkillIndex         = SkillsDir + "/INDEX.md"
)

// The starts of ids.
const (
	WorkPrefix       = "WORK-"
	InitiativePrefix = "INITIATIVE-"
)

// The sections that are read.
const (
	AcceptanceSection        = "Goal And Acceptance"
	RouteSection             = "Route Decision"
	GatesSection             = "Governed Gates"
	CandidatesSection        = "Experience Candidates"
	CheckpointSection        = "Context Checkpoint"
	ClosureSection           = "Closure"
	OverallAcceptanceSection = "Overall Acceptance"
	SharedGatesSection       = "Shared Decisions And Gates"
)

// Path returns where the record with an id is kept.
func Path(id string) string { return WorkDir + "/" + id + ".md" }

// IDOf returns the id that a record's file name gives it.
func IDOf(file string) string { return strings.TrimSuffix(path.Base(file), ".md") }

// ValidID reports whether id is the prefix, 14 digits, a hyphen, and a slug of a-z, 0-9 and hyphens.
func ValidID(prefix, id string) bool {
	rest, prefixed := strings.CutPrefix(id, prefix)
	stamp, slug, _ := strings.Cut(rest, "-")
	return prefixed && len(stamp) == 14 && strings.Trim(stamp, "0123456789") == "" &&
		slug != "" && slug[0] != '-' && strings.Trim(slug, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// A Status is where a record stands. One that is read from a file may be any text.
type Status string

// The statuses.
const (
	Backlog   Status = "backlog"
	Active    Status = "active"
	Blocked   Status = "blocked"
	Review    Status = "review"
	Done      Status = "done"
	Cancelled Status = "cancelled"
)

// Open reports whether the work has begun and not ended.
func (s Status) Open() bool { return s == Active || s == Blocked || s == Review }

// Terminal reports whether the work has ended.
func (s Status) Terminal() bool { return s == Done || s == Cancelled }
