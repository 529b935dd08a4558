package doctor_test

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"continuum/adapters/internal/repo"
)

type check struct {
	name  string
	files files
	want  string
}

func reviewed(date, days string) files {
	return files{note: "---\nlast_verified_at: " + date + "\nreview_after_days: " + days + "\n---\n"}
}

func noteChecks() []check {
	return []check{
		{"a clean memory", files{fileA: workA(), fileB: workB()}, ""},
		{"each missing file", files{"AGENTS.md": gone, "zettelkasten/workflow.md": gone}, "AGENTS.md:1 CoreFile, workflow.md:1 CoreFile"},
		{"a missing directory", files{index: gone}, "project-skills:1 CoreDir, index:1 CoreFile"},
		{"initialisation", files{"INIT.md": "", ".ai-collaboration-workflow-template": ""}, ".ai-collaboration-workflow-template:1 InitPending?, INIT.md:1 InitPending?"},
		{"no baseline", files{"zettelkasten/AI.md": "# Entry\n"}, "AI.md:1 Baseline?"},
		{"a template of its own", files{"zettelkasten/AI.md": "Template baseline: `acme-2`"}, ""},
		{"an old template", files{"zettelkasten/AI.md": "Template baseline: `v4.1.1`", "zettelkasten/templates/initiative.md": gone, fileA: workA("## Parent Coordination\n", "")}, ""},
		{"an old record", files{fileA: workA("## Parent Coordination\n", "", "initiative_id: \"\"\ndepends_on: []\n", "")}, ""},
		{"a new record", files{fileA: workA("## Parent Coordination\n", "")}, "A:1 WorkSectionMissing"},
		{"strays", files{"zettelkasten/work/plan.txt": "", "zettelkasten/work/.gitkeep": "", "zettelkasten/old/" + idA + ".md": ""}, "old/" + idA + ".md:1 RecordMoved?, work/plan.txt:1 ArtifactName"},
		{"placeholders", files{note: "a\n`{{B}}` {{A}} {{c}}"}, "n.md:2 Placeholder"},
		{"links", files{note: "[[gotchas#top]] [[work/README]]\n[[nope]]\n[[README]]\n`[[nope]]`\n[[Gotchas]]"}, "n.md:2 LinkBroken, n.md:3 LinkAmbiguous, n.md:5 LinkBroken"},
		{"links from outside", files{"AGENTS.md": "[[gotchas]] [[CLAUDE]] [[zettelkasten/AI]]\n[[nope]]"}, "AGENTS.md:2 LinkBroken"},
		{"links to files", files{note: "[a](../AGENTS.md) [b](/CLAUDE.md#x) [c](../../out.md)\n[d](gone.png)"}, "n.md:2 FileLinkBroken?"},
		{"spaces and accents", files{note: "[[café noir]] [[été/café noir|c]] [c](été/café%20noir.md)", norm.NFD.String("zettelkasten/été/café noir.md"): ""}, ""},
		{"an editor's directories", files{note: "[[gotchas]]", "zettelkasten/.trash/gotchas.md": "[[nope]]"}, ""},
		{"90 days", reviewed("2030-01-01", "90"), ""},
		{"91 days", reviewed(`"2029-12-31"`, "90"), "n.md:2 ReviewStale?"},
		{"no date", reviewed("01/02/2030", "90"), "n.md:2 ReviewDate?"},
		{"no interval", reviewed("2030-01-01", "0"), "n.md:3 ReviewInterval"},
		{"unclosed front matter", files{note: "---\nreview_after_days: 1\n"}, "n.md:1 FrontMatterClosed?"},
		{"unclosed code", files{note: "a\n```\n[[nope]]"}, "n.md:2 FenceClosed?"},
		{"code in a numbered list", files{note: "1. ```sh\n   [[ -f x ]]\n   ```\n[[nope]]"}, "n.md:4 LinkBroken"},
		{"code in a quotation", files{note: "> ```\n> [[ -f x ]]\n\n[[nope]]"}, "n.md:4 LinkBroken"},
		{"conflicts", files{note: "```\n<<<<<<< a\n```\n<<<<<<< HEAD", fileA: workA("status:", "<<<<<<< HEAD\nstatus: done\n=======\nstatus:")}, "n.md:4 NoteMerged, A:2 NoteMerged"},
		{"misspelt fields", files{note: "---\nreviewed_by: a\nreview-after-day: 1\n---\n", fileA: workA("depends_on", "Depends-On")}, "n.md:3 FieldSpelling?, A:5 FieldSpelling?"},
		{"what macOS leaves", files{"zettelkasten/._n.md": "\x00\x05", "zettelkasten/work/._README.md": "\x00\x05"}, ""},
		{"Latin-1", files{note: "a\ncaf\xe9", fileA: "\xe9", fileB: workB("active", "blocked", "[]", idA)}, "n.md:2 NoteReadable, A:1 NoteReadable"},
	}
}

func recordChecks() []check {
	return []check{
		{"a heading in another case", files{fileA: workA("Context Pack", "context pack")}, "A:20 WorkSectionCase?"},
		{"words after a heading", files{fileA: workA("Context Pack", "Context Pack (draft)")}, ""},
		{"a heading in a sentence", files{fileA: workA("## Context Pack", "See ## Context Pack.")}, "A:1 WorkSectionMissing"},
		{"a heading in code", files{fileA: workA("## Context Pack", "```\n## Context Pack\n```")}, "A:1 WorkSectionMissing"},
		{"a copied record", files{fileA: workA(), fileB: workA()}, "A:7 WorkBranchShared, A:8 WorkOverlap?, B:3 WorkId, B:3 WorkUnique, B:7 WorkBranchShared, B:8 WorkOverlap?"},
		{"a bad name", files{"zettelkasten/work/WORK-1.md": workA(idA, "WORK-1")}, "work/WORK-1.md:1 WorkFilename"},
		{"bad values", files{fileA: workA("active", "wip", "governed", "direct")}, "A:2 WorkStatus, A:6 WorkRoute"},
		{"open and adrift", files{fileA: workA("task/a", "master", "[src/a]", "[]", "write it", `""`)}, "A:7 WorkBranch, A:8 WorkUnscoped?, A:9 WorkNextAction"},
		{"two parents", files{fileA: workA(`""`, idI+"\nexternal_parent: EPIC-1")}, "A:4 WorkParent, A:4 ParentMissing"},
		{"WORK as a parent", files{fileA: workA(`""`, idB), fileB: workB()}, "A:4 ParentMissing"},
		{"half a checkpoint", files{fileA: workA(" 1a2b", "")}, "A:27 CheckpointWhole?"},
		{"candidates", files{fileA: workA("a late alert |", "a late alert |\n| a | fact | maybe | | b |\n| c | fact | No-Op | | |")}, "A:27 CandidateDecision, A:28 CandidateFields, A:28 CandidateDestination"},
		{"blocked on active", files{fileA: workA("active", "blocked", "[]", "\n- "+idB, "src/a", "src"), fileB: workB()}, ""},
		{"active on cancelled", files{fileA: workA("[]", idB+", nope"), fileB: workB("active", "cancelled")}, "A:5 DependencyMissing, A:5 DependencyDone"},
		{"a cycle", files{fileA: workA("active", "backlog", "[]", idB), fileB: workB("active", "backlog", "[]", idA)}, "A:5 DependencyCycle"},
		{"itself", files{fileA: workA("[]", idA)}, "A:5 DependencyCycle"},
		{"done", files{fileA: doneA()}, ""},
		{"done too soon", files{fileA: doneA("[x]", "[ ]", "promoted", "pending", ": yes", ": yes / no")}, "A:13 DoneAcceptance, A:26 DoneCandidate, A:31 DonePromotion"},
		{"a failed gate", files{fileA: doneA("| passed", "| failed")}, "A:19 DoneGate"},
		{"a gate without evidence", files{fileA: doneA("review 12", "")}, "A:19 DoneGate"},
		{"evidence to come", files{fileA: doneA("review 12", "TBD")}, "A:19 DoneGate"},
		{"a dash for an owner", files{fileA: doneA("the team", "-")}, "A:19 DoneGate"},
		{"a gate above a row of dashes", files{fileA: doneA("passed |", "passed |\n| legal | us | a letter | pending |\n| - | - | - | - |")}, "A:20 DoneGate"},
		{"a pipe in the evidence", files{fileA: doneA("review 12 | passed", "`a | passed | b` | pending")}, "A:19 DoneGate"},
		{"criteria under their own heading", files{fileA: doneA("- [x] It works", "## Acceptance Criteria\n- [ ] It works")}, "A:14 DoneAcceptance"},
		{"boxes as they are typed", files{fileA: doneA("- [x] It works", "- [] a\n- [/] b\n- [ x ] c\n- [](#d) e\n- [1] f")}, "A:13 DoneAcceptance, A:14 DoneAcceptance"},
		{"no checkpoint yet", files{fileA: workA(" 1a2b", "", " it passed", "")}, ""},
		{"handed over with none", files{fileA: workA("active", "review", " 1a2b", "", " it passed", "")}, "A:27 CheckpointWhole?"},
		{"a gate in a short row", files{fileA: doneA("passed |", "passed |\n| legal | pending |")}, "A:20 DoneGate"},
		{"a tracked record's blank gate", files{fileA: doneA("governed", "tracked", "security | the team | review 12 | passed", " | | | pending")}, ""},
		{"rows deleted", files{fileA: doneA("| security | the team | review 12 | passed |", "", "| times are UTC | gotcha | promoted | zettelkasten/gotchas.md | a late alert |", "")}, "A:16 DoneGoverned, A:23 DoneLearningCheck"},
		{"a done Initiative", files{fileI: initiativeText, fileA: doneA(`""`, idI)}, ""},
		{"with no child", files{fileI: initiativeText}, "I:2 InitiativeHasChild"},
		{"with loose ends", files{fileI: with(initiativeText, "|  |  |  |  |  |", "| legal | us | all | | pending |"), fileA: workA(`""`, idI)}, "I:2 InitiativeChildrenEnded, I:10 InitiativeGate"},
		{"an open Initiative", files{fileI: with(initiativeText, "done", "active", "## Decomposition Contract\n", "")}, "I:1 InitiativeSectionMissing, I:2 InitiativeNextAction"},
	}
}

func skillChecks() []check {
	listed := func(text string, changes ...string) files {
		return files{skill: text, index: indexHead + with(skillRow, changes...)}
	}
	return []check{
		{"a skill", listed(skillText), ""},
		{"not listed", files{skill: skillText}, "index:3 SkillNoneRow?, skill:1 SkillIndexed"},
		{"only listed", listed(gone), "index:3 SkillFolder"},
		{"only a README", files{"project-skills/ship/README.md": "", index: indexHead + skillRow}, "skill:1 SkillFile, skill:1 SkillReadme?"},
		{"no front matter", listed("## Use\n"), "skill:1 SkillFrontMatter"},
		{"its fields", listed(with(skillText, "ship", "sail", "Cut a release from the main branch", "Cut\nowner: us")), "skill:1 SkillFields, skill:2 SkillName, skill:3 SkillDescription"},
		{"a longer word", listed(with(skillText, "## Use", "## User Guide")), "skill:1 SkillSectionMissing"},
		{"stale", listed(skillText, "03-02", "03-01"), "index:3 SkillStale?"},
		{"undated", listed(skillText, "2030-03-02", "soon"), "index:3 SkillReview"},
		{"unverified", listed(skillText, "active", "needs-verification"), "index:3 SkillUnverified?"},
		{"twice", listed(skillText, "\n", "\n| ship | a  RELEASE | | old | | |\n"), "index:4 SkillStatus, index:4 SkillTrigger?, skill:1 SkillIndexed"},
	}
}

func TestEachCheckFindsItsLineHoweverTheFilesAreSaved(t *testing.T) {
	row := regexp.MustCompile(`(?m)^\|.*`)
	saves := map[string]func(string) string{
		"clean":        asItIs,
		"Windows":      func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"stray spaces": func(text string) string { return strings.ReplaceAll(text, "\n", " \n") },
		"aligned": func(text string) string {
			return row.ReplaceAllStringFunc(text, strings.NewReplacer("---", " :------: ", " |", "      |").Replace)
		},
	}
	for _, checks := range [][]check{noteChecks(), recordChecks(), skillChecks()} {
		for _, c := range checks {
			t.Run(c.name, func(t *testing.T) {
				said := map[string]bool{}
				for name, save := range saves {
					t.Run(name, func(t *testing.T) {
						dir := t.TempDir()
						write(t, dir, c.files, save)
						said[strings.ReplaceAll(expect(t, dir, repo.Options{}, c.want).Text(false), dir, "")] = true
					})
				}
				if len(said) > 1 {
					t.Errorf("the words differ: %v", said)
				}
			})
		}
	}
}
