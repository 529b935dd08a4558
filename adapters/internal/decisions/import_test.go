package decisions

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func kindsOfProblem(m *Memory) (kinds string) {
	for _, p := range m.Problems() {
		kinds += p.Kind + " "
	}
	return kinds
}

func TestTwoReplacementsConflictUntilAPersonChooses(t *testing.T) {
	for name, choose := range map[string]func(one, two string) Edit{
		"one wins":   func(one, two string) Edit { return Edit{ID: one, Links: Links{Supersedes: []string{two}}} },
		"both stand": func(one, two string) Edit { return Edit{ID: one, Links: Links{RelatedTo: []string{two}}} },
	} {
		t.Run(name, func(t *testing.T) {
			m := memoryOf(t)
			log := func(answer string, replaces ...string) string {
				return must(m.Log(Draft{Question: "Which threshold?", Answer: answer, Force: true, Links: Links{Supersedes: replaces}})).ID
			}
			old := log("0.3")
			one := log("0.5", log("0.4", old))
			equal(t, kindsOfProblem(m), "")
			two := log("0.2", old)
			equal(t, kindsOfProblem(m), "conflict ")
			equal(t, strings.Contains(notices(m), "each replace "+ShortID(old)), true)
			must(m.Update(choose(one, two)))
			equal(t, kindsOfProblem(m), "")
		})
	}
}

func TestAPageFollowsItsDecision(t *testing.T) {
	m := memoryOf(t)
	id := must(m.Log(Draft{Question: "Which tag?", Answer: "<b>"})).ID
	equal(t, strings.HasSuffix(contents(m, pagePath(id)), "\n\\<b>\n"), true)
	put(m, pagePath(id), "# Something else\n")
	equal(t, kindsOfProblem(m), "stale_page ")
	must(m.Export())
	must(m.Delete(id))
	equal(t, kindsOfProblem(m), "")
}

func TestImportReadsAnADRsOwnStatus(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nstatus: rejected\n```": "active", "| Status | Rejected |": "rejected", "Status: on hold": "on hold",
		"## Status\n\n<!-- Proposed, or superseded by another -->\nAccepted": "active",
	} {
		m := memoryOf(t)
		put(m, "adr/1.md", "# Queue\n\n"+text+"\n\n## Decision\n\nRabbitMQ.\n")
		must(m.Import([]string{filepath.Join(m.root, "adr")}))
		equal(t, fmt.Sprint(must(m.List(Selection{})).Decisions[0].Status), want)
	}
}

func TestImportAddsEachDecisionOnce(t *testing.T) {
	m := memoryOf(t)
	put(m, "notes.md", "\ufeff# Decisions\r\n\r\n## Parser\r\n\r\n2024-05-01. LALR.\r\n\r\n## Parser\r\n\r\n2024-06-01. PEG.\r\n- Status: proposed\r\n")
	put(m, "adr/1.md", "# Queue\n\nDate: 2024-02-01\n\n## Status\n\nAccepted\n\nSuperseded by 2\n\n## Context\n\nLoss.\n\n## Decision\n\nRabbitMQ.\n")
	put(m, "adr/README.md", "# Index\n")
	put(m, "old.json", `[{"id": "a1", "question": "Store?", "answer": "SQL.", "timestamp": "2024-01-01T00:00:00Z"}]`)
	put(m, "bad.json", `[{"id": "a2"}]`)
	paths := []string{filepath.Join(m.root, "notes.md"), filepath.Join(m.root, "adr"), filepath.Join(m.root, "old.json")}
	refused(m.Import(append(paths, filepath.Join(m.root, "bad.json"))))(t, "decision 1 cannot be read")
	equal(t, must(m.Import(paths)).Added, 4)
	equal(t, must(m.Import(paths)).Present, 4)
	var got []string
	for _, d := range must(m.List(Selection{})).Decisions {
		got = append(got, d.Question+" "+d.Status)
	}
	equal(t, fmt.Sprint(got), "[Parser proposed Parser active Queue superseded Store? active]")
}
