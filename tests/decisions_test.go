package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

const journalPath = ".continuity/decisions.jsonl"

func TestSixteenWritersLoseNoDecision(t *testing.T) {
	const writers, each = 16, 3
	root := t.TempDir()
	mcpWrite(t, root, journalPath, `{"id":"shared","question":"q","answer":"a","rev":1}`+"\n"+`{"id":"cut","ques`)
	run := func(args ...string) int {
		command := exec.Command(binary, append([]string{"decision"}, args...)...)
		command.Dir, command.Env = root, append(os.Environ(), "CONTINUUM_MODEL="+root)
		return exitStatus(command.Run())
	}
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			if status := run("log", "--question", "The same for all", "--answer", "so only one is logged"); status > 1 {
				t.Errorf("exit status %d", status)
			}
			for i := range each {
				if status := run("log", "--question", fmt.Sprint("w", writer), "--answer", fmt.Sprint("n", i), "--related-to", "shared"); status != 0 {
					t.Errorf("exit status %d", status)
				}
			}
		})
	}
	group.Wait()
	t.Chdir(root)
	var page struct {
		Total   int      `json:"total"`
		Notices []string `json:"notices"`
	}
	err := json.Unmarshal([]byte(continuum(t, 0, "decision", "list", "--format", "json")), &page)
	if err != nil || page.Total != writers*each+2 || len(page.Notices) != 1 || !strings.Contains(page.Notices[0], "line 2 is skipped") {
		t.Fatalf("got %+v, %v", page, err)
	}
	// Each of them also revised the one decision that they share.
	var shared struct {
		Decision struct {
			Rev           int `json:"rev"`
			Relationships struct {
				RelatedTo []string `json:"relatedTo"`
			} `json:"relationships"`
		} `json:"decision"`
	}
	err = json.Unmarshal([]byte(continuum(t, 0, "decision", "show", "shared", "--format", "json")), &shared)
	if err != nil || shared.Decision.Rev != writers*each+1 || len(shared.Decision.Relationships.RelatedTo) != writers*each {
		t.Errorf("got %+v, %v", shared.Decision, err)
	}
	if attributes, _ := os.ReadFile(filepath.Join(root, ".gitattributes")); strings.Count(string(attributes), "union") != 1 {
		t.Errorf("got %q", attributes)
	}
}

func TestDecisionsOverMCP(t *testing.T) {
	root, token := t.TempDir(), "gh"+"p_"+strings.Repeat("FAKE", 9)
	t.Setenv("CONTINUUM_MODEL", root)
	if line := startMCP(t, root).ask(mcpCall("list_decisions")).line; !strings.Contains(line, "there is no tool") {
		t.Errorf("the tools are on unasked: %s", line)
	}
	server := startMCP(t, root, "--tools", "decisions")
	want := func(tool, arguments string, parts ...string) {
		t.Helper()
		line := server.ask(mcpCall(tool, arguments)).line
		for _, part := range parts {
			if !strings.Contains(line, part) || strings.Contains(line, "FAKE") {
				t.Errorf("%s: want %s and no secret in %s", tool, part, line)
			}
		}
	}
	violation := mcpSource(mcpPolicy) + ", " + mcpRefund("600")
	want("check_governance", violation, `"passed":false`)
	want("log_decision", `"question": "How large a refund?", "answer": "Under 500. `+token+`", "tags": ["a", "abcdefghijklmnopqrstuvwxyzABCDEF"], "constraints": ["Cap"]`,
		`"ok":true,"outcome":"logged"`, `"_meta":{"credential_warnings":[{"tool":"log_decision","argument_path":"answer","pattern":"github-pat","confidence":"high"},`,
		`"argument_path":"tags[1]","pattern":"entropy","confidence":"medium"}]}`)
	want("log_decision", `"question": "How large a refund?", "answer": "Under 500. `+token+`"`, `"ok":false,"outcome":"blocked"`, `"score":1`, `"isError":false`)
	want("check_governance", violation, "How large a refund? — Under 500. [REDACTED:github-pat]", `"decisions":[{"id":"`)
	want("search_decisions", `"query": "refund `+token+`", "limit": 500`, `"totalMatches":1`, `"matchType":"keyword"`, "lowered from 500 to 100", `"argument_path":"query"`)
	want("get_quick_context", "", `"total":1`)
	want("audit_secrets", "", `"ok":true`, `"medium":2`)

	mcpWrite(t, root, journalPath, `{"id":"typed","question":"Which token?","answer":"`+token+`"}`)
	want("list_decisions", `"status": "active"`, `"total":1`, `"answer":"[REDACTED:github-pat]"`)
	want("update_decision", `"id": "typed", "tags": ["CI"]`, `"outcome":"updated","rev":1`)
	want("get_decision", `"id": "typed"`, `"tags":["ci"]`)
	want("delete_decision", `"id": "typed"`, `"outcome":"deleted"`)
	want("audit_secrets", "", `"ok":false`, `"line":1,"id":"typed","field":"answer","pattern":"github-pat","confidence":"high"`)
	want("delete_decision", `"id": "`+token+`"`, "there is no decision", `"isError":true`)
	want("log_decision", `"question": "q", "answer": "a", "tag": ["x"]`, "did you mean tags?")
	want("log_decision", `"question": "q", "answer": "a", "files": ["../x"]`, "inside the project")
}

func TestWatchCitesTheJournalAsItNowIs(t *testing.T) {
	s := newSite(t, "1 second", "")
	s.report.answer(200, serviceIs("red"))
	w := s.watch("--trace")
	w.untilSaid("shop: violated")
	s.do(0, "decision log --question Why? --answer Customers-leave --constraint health.Green")
	s.report.answer(200, strings.Replace(serviceIs("red"), "shop", "till", 1))
	w.untilSaid("Why? — Customers-leave")
	w.stop()
}
