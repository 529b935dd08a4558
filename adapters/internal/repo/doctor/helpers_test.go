package doctor_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"continuum/adapters/internal/repo"
	"continuum/adapters/internal/repo/doctor"
	"continuum/tests/gittest"
)

const (
	idA   = "WORK-20300101000000-a"
	idB   = "WORK-20300101000000-b"
	idI   = "INITIATIVE-20300101000000-i"
	fileA = "zettelkasten/work/" + idA + ".md"
	fileB = "zettelkasten/work/" + idB + ".md"
	fileI = "zettelkasten/work/" + idI + ".md"
	note  = "zettelkasten/n.md"
	index = "project-skills/INDEX.md"
	skill = "project-skills/ship/SKILL.md"
)

var today = time.Date(2030, 4, 1, 23, 30, 0, 0, time.FixedZone("west", -8*60*60))

const workText = `---
status: active
work_id: WORK-20300101000000-a
initiative_id: ""
depends_on: []
route: governed
branch: task/a
owned_paths: [src/a]
next_action: write it
---
## Parent Coordination
## Goal And Acceptance
- [x] It works
- [ ] Criterion 2
## Route Decision
## Governed Gates
| Gate or decision | Owner or approver | Required evidence | Status |
|---|---|---|---|
| security | the team | review 12 | passed |
## Context Pack
## Scope And Ownership
## Validation
## Experience Candidates
| Candidate | Reuse shape | Decision | Destination | Evidence |
|---|---|---|---|---|
| times are UTC | gotcha | promoted | zettelkasten/gotchas.md | a late alert |
## Context Checkpoint
- Commit: 1a2b
- Validation: it passed
## Closure
- Experience Promotion complete: yes
`

const initiativeText = `---
status: done
initiative_id: INITIATIVE-20300101000000-i
---
## Goal And Boundaries
## Overall Acceptance
## Shared Decisions And Gates
| Decision or gate | Owner | Applies to | Evidence | Status |
|---|---|---|---|---|
|  |  |  |  |  |
## Decomposition Contract
## Integration And Closure
## Coordination Checkpoint
`

const (
	skillText = "---\nname: ship\ndescription: Cut a release from the main branch\n---\n## Use\n## Do Not Use\n## Procedure\n## Validation\n## Recovery\n## Provenance\n"
	indexHead = "| Skill | Trigger summary | Do not use when | Status | Last verified | Review after days |\n|---|---|---|---|---|---|\n"
	skillRow  = "| ship | A release | never | active | 2030-03-02 | 30 |\n"
)

// with makes changes, each an old text and a new one.
func with(text string, changes ...string) string {
	for ; len(changes) > 0; changes = changes[2:] {
		if !strings.Contains(text, changes[0]) {
			panic("there is no " + changes[0])
		}
		text = strings.Replace(text, changes[0], changes[1], 1)
	}
	return text
}

func workA(changes ...string) string { return with(workText, changes...) }

func workB(changes ...string) string {
	return with(workA(idA, idB, "task/a", "task/b", "src/a", "src/b"), changes...)
}

func doneA(changes ...string) string { return with(workA("active", "done"), changes...) }

type files map[string]string

// gone, as a file's text, leaves it out.
const gone = "\x00gone"

// write adds files to a memory that has no fault. save changes each as an editor might.
func write(t *testing.T, dir string, more files, save func(string) string) {
	all := files{"AGENTS.md": "", "CLAUDE.md": "", index: indexHead + "| None | | | | | |\n", "zettelkasten/AI.md": "Template baseline: `v4.4.1`.\n"}
	for name := range strings.FieldsSeq("workflow skill-lifecycle git-collaboration gotchas work/README templates/README templates/work-item templates/initiative templates/workflow-observations") {
		all["zettelkasten/"+name+".md"] = "# " + name + "\n"
	}
	maps.Copy(all, more)
	for name, text := range all {
		if text != gone {
			gittest.Write(t, dir, name, save(text))
		}
	}
}

func asItIs(text string) string { return text }

func examine(t *testing.T, dir string, options repo.Options) (*doctor.Report, error) {
	t.Helper()
	root, err := repo.FindRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	options.Now = today
	return doctor.Examination{Options: options, Root: root, Policies: func() ([]doctor.Policy, error) { return doctor.ProjectPolicies(root) }}.Run(t.Context())
}

// expect compares the faults, each as "name:line Rule", with "?" after a warning and "!" after what is undecided.
func expect(t *testing.T, dir string, options repo.Options, want string) *doctor.Report {
	t.Helper()
	report, err := examine(t, dir, options)
	if err != nil {
		t.Fatal(err)
	}
	short := strings.NewReplacer(fileA, "A", fileB, "B", fileI, "I", index, "index", skill, "skill", "zettelkasten/", "")
	var got []string
	for _, f := range report.Findings {
		if f.Severity != doctor.Info {
			got = append(got, fmt.Sprintf("%s:%d %s%s", short.Replace(f.File), f.Line, f.Rule, map[doctor.Severity]string{doctor.Warning: "?", doctor.Undecided: "!"}[f.Severity]))
		}
	}
	if got := strings.Join(got, ", "); got != want || strings.Contains(report.Text(false), "(unknown)") {
		t.Errorf("got %q, want %q\n%s", got, want, report.Text(false))
	}
	return report
}
