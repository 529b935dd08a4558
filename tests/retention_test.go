//go:build unix

package tests

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"continuum/tests/postgrestest"
)

const (
	signature  = " --by lead --reason test"
	shopPolicy = `entity E { id: identifier key  x: number }
constraint Cap { rule: E must satisfy sum_over(x, "1 day") <= 500  on_violation: freeze }
`
	checkShop = "check p.pi --entity E"
)

// newShop returns an empty state under shopPolicy: in files, or at a URL.
func newShop(t *testing.T, url string) sampleState {
	s := sampleState{t, t.TempDir(), []string{"--state", "s/state.json"}}
	if url != "" {
		s.flags = []string{"--state", url, "--system", postgrestest.System()}
	}
	s.put("p.pi", shopPolicy)
	return s
}

func (s sampleState) put(name, content string) {
	if err := os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s sampleState) read(name string) string {
	content, err := os.ReadFile(filepath.Join(s.folder, name))
	if err != nil {
		s.Fatal(err)
	}
	return string(content)
}

func (s sampleState) command(command string) *exec.Cmd {
	run := exec.Command(binary, append(strings.Fields(command), s.flags...)...)
	run.Dir = s.folder
	return run
}

func (s sampleState) shown() string {
	output, err := s.command("audit show --format json").Output()
	if err != nil {
		s.Fatal(err)
	}
	return string(output)
}

func (s sampleState) holding(text string) (names []string) {
	_ = fs.WalkDir(os.DirFS(s.folder), "s", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(s.read(name), text) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func inEachStore(t *testing.T, test func(sampleState)) {
	t.Run("files", func(t *testing.T) { test(newShop(t, "")) })
	t.Run("PostgreSQL", func(t *testing.T) { test(newShop(t, postgrestest.URL(t))) })
	t.Run("PgBouncer", func(t *testing.T) { test(newShop(t, postgrestest.PooledURL(t))) })
}

// oldEvents returns events of a few instances, a day apart, from the year 2000.
func oldEvents(n int) string {
	var events strings.Builder
	for i := range n {
		fmt.Fprintf(&events, `{"trigger_type": "event", "entity": "E", "timestamp": %q, "entity_state": {"id": "k%d", "x": 1, "note": "note-%d-"}}`+"\n",
			time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.RFC3339), i%3, i)
	}
	return events.String()
}

func TestPruneLeavesCountsWindowsAndFreezes(t *testing.T) {
	inEachStore(t, func(s sampleState) {
		s.run(0, checkShop+" --quiet", oldEvents(700), "")
		s.run(1, checkShop+" --now 2010-01-01", `{"id": "frozen", "x": 900}`, "")
		s.run(0, checkShop, `{"id": "k0", "x": 400}`, "")
		s.run(2, "audit prune --before 2020-01-01", "", "--by NAME")
		s.run(0, "audit prune --before 2020-01-01"+signature, "", `Pruned 695 records`)
		if shown := s.shown(); strings.Contains(shown, "note-500-") || !strings.Contains(shown, `"x":400`) {
			s.Fatalf("the wrong records are left:\n%s", shown)
		}
		s.run(0, "audit verify", "", `(?s)695 pruned.*before 2020-01-01.*"lead"`)
		s.run(1, "status", "", `(?s)FROZEN  E "frozen".*900`)
		s.run(0, checkShop, `{"id": "k0", "x": 100}`, "")
		s.run(1, checkShop+" --dry-run", `{"id": "k0", "x": 1}`, "= 501 is not")

		// A new window that reaches into what was pruned cannot be measured.
		s.put("p.pi", shopPolicy+`constraint Ever { rule: E must satisfy sum_over(x, "30000 days") <= 600 }`)
		s.run(0, "review accept-policy p.pi"+signature, "", "")
		s.run(3, checkShop, `{"id": "k1", "x": 1}`, "")
		s.run(0, checkShop, `{"id": "newcomer", "x": 1}`, "")
	})
}

func TestEraseLeavesNothingOfAKey(t *testing.T) {
	inEachStore(t, func(s sampleState) {
		s.run(0, checkShop+" --quiet", oldEvents(700), "")
		const leaver = `{"trigger_type": "event", "entity": "E", "request_id": "r1", "entity_state": {"id": "leaver", "x": 900, "email": "private@example.com"}}`
		s.run(1, checkShop, leaver, "")
		s.run(1, checkShop, `{"id": "cleared", "x": 900}`, "")
		s.run(0, "review clear --all"+signature, "", "leaver")
		s.run(1, checkShop, `{"id": "leaver", "x": 900}`+"\n"+`{"id": "frozen", "x": 900}`+"\n"+`{"id": "stayer", "x": 400}`, "")
		if len(s.flags) == 2 { // a run names it in its record, and in what it remembers
			s.put("continuum.yaml", "systems: [{name: shop, policy: p.pi, state: s/state.json}]")
			sampleState{s.T, s.folder, nil}.run(1, "run", "", "leaver")
		}

		s.run(2, "audit erase --key nobody"+signature, "", "holds nothing of that key")
		s.run(0, "audit erase --key leaver"+signature, "", "Erased")
		s.run(0, "audit erase --key k1"+signature, "", "233 records")
		shown := s.shown()
		for _, gone := range []string{"leaver", "private@", `"k1"`, "note-1-"} {
			if strings.Contains(shown, gone) || s.holding(gone) != nil {
				s.Errorf("%s is still in the log, or in %q", gone, s.holding(gone))
			}
		}
		if !strings.Contains(shown, "note-2-") || !strings.Contains(shown, `Cleared E \"cleared\"`) {
			s.Error("the records of others have gone")
		}
		s.run(0, "audit verify", "", `(?s)235 erased.*"lead"`)
		s.run(1, "status", "", `(?s)FROZEN  E "frozen".*5 instances: 1 frozen`)
		s.run(1, checkShop+" --dry-run", `{"id": "stayer", "x": 101}`, "= 501 is not")
		s.run(1, checkShop, leaver, "= 900 is not") // it is judged afresh, and not answered from a record that is gone
	})
}

func TestRetentionPrunesUnasked(t *testing.T) {
	inEachStore(t, func(s sampleState) {
		s.run(0, checkShop+" --quiet", oldEvents(30), "")
		s.run(0, "audit retain 1s"+signature, "", "older than 1s")
		time.Sleep(1100 * time.Millisecond)
		s.run(0, checkShop, `{"id": "a", "x": 1}`, "")
		if strings.Contains(s.shown(), "note-7-") {
			s.Error("an old record is still there")
		}
		s.run(0, "audit verify", "", "retention setting")
		s.run(0, "audit retain forever"+signature, "", "every record is kept")
	})
}

func TestARepeatedDocumentOutlastsThePruningOfItsFirstRecord(t *testing.T) {
	inEachStore(t, func(s sampleState) {
		note := strings.Repeat("long ", 1000)
		for _, day := range []string{"2001-01-01", "2002-01-01", "2003-01-01", "2004-01-01", "2021-01-01"} {
			s.run(0, checkShop+" --now "+day, `{"id": "a", "x": 1, "note": "`+note+`"}`, "")
		}
		if len(s.flags) == 2 && strings.Count(s.read("s/state.json.log"), note) != 1 {
			s.Error("the document is not stored once")
		}
		s.run(0, "audit prune --before 2020-01-01"+signature, "", "Pruned 2 records")
		if got := strings.Count(s.shown(), note); got != 3 {
			s.Errorf("%d records show the document, want 3", got)
		}
	})
}

func TestRepairNeverLiftsAFreeze(t *testing.T) {
	s := newShop(t, "")
	s.run(1, checkShop, `{"id": "a", "x": 400}`+"\n"+`{"id": "bad", "x": 900}`+"\n"+`{"id": "a", "x": 1}`, "")
	log := s.read("s/state.json.log")
	start, end := strings.Index(log, `{"record":3,`), strings.Index(log, `{"record":4,`)
	places := []int{5, start + 3, end - 1, start + strings.Index(log[start:], `"id":"`) + 8, start + strings.Index(log[start:], `"freeze":{`) + 2}
	for _, match := range regexp.MustCompile(`"key":"bad"`).FindAllStringIndex(log, -1) {
		places = append(places, match[1]-2)
	}
	for _, at := range places {
		for _, keepsIndex := range []bool{true, false} {
			damaged := sampleState{t, t.TempDir(), s.flags}
			if err := os.CopyFS(damaged.folder, os.DirFS(s.folder)); err != nil {
				t.Fatal(err)
			}
			damaged.put("s/state.json.log", log[:at]+"~"+log[at+1:])
			if !keepsIndex {
				damaged.put("s/state.json.index", "")
			}
			damaged.run(2, "audit verify", "", "")
			damaged.run(0, "audit repair"+signature, "", "Kept [34] sound records")
			damaged.run(0, "audit verify", "", "repaired|whole")
			damaged.run(1, checkShop, `{"id": "bad", "x": 0}`, "frozen")
			damaged.run(1, checkShop, `{"id": "a", "x": 100}`, "= 501 is not")
		}
	}
}

func TestALostSnapshotSuspendsWhatComparesWithIt(t *testing.T) {
	s := newShop(t, "")
	s.put("p.pi", `entity E { id: identifier key  x: number }
constraint Step { rule: E must satisfy x <= previous(x) + 10  on_violation: rollback }`)
	s.run(0, checkShop, `{"id": "a", "x": 1}`+"\n"+`{"id": "a", "x": 2, "note": "here"}`+"\n"+`{"id": "bad", "x": 1}`+"\n"+oldEvents(400), "")
	s.put("s/state.json.log", strings.Replace(s.read("s/state.json.log"), "here", "gone", 1))
	s.run(0, "audit repair"+signature, "", "lost records: 3")
	s.run(3, checkShop+" --dry-run", `{"id": "a", "x": 900}`, "")
	s.run(0, "review reset --key a"+signature, "", "Reset")
	s.run(0, checkShop, `{"id": "a", "x": 3}`, "")
}

func TestAVanishedStateIsNeverAFreshStart(t *testing.T) {
	for _, inGit := range []bool{true, false} {
		s := newShop(t, "")
		if inGit {
			if err := exec.Command("git", "init", "-q", s.folder).Run(); err != nil {
				t.Fatal(err)
			}
		}
		s.put("p.pi", "entity Call { tool: text }\nconstraint Named { rule: Call must satisfy tool != \"\" }")
		const hook, call = "hook claude p.pi", `{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Read", "tool_input": {}}`
		s.run(0, hook, call, "^$")
		if err := os.RemoveAll(filepath.Join(s.folder, "s")); err != nil {
			t.Fatal(err)
		}
		s.run(0, hook, call, "deny.*vanished.*continuum audit restart --state")
		s.run(2, "check p.pi --entity Call", `{"tool": "x"}`, "audit restart")
		s.run(2, "status", "", "audit restart")
		if _, err := os.Stat(filepath.Join(s.folder, "s")); err == nil {
			t.Error("a refusal has made files, which would be in the way of bringing the state back")
		}
		s.run(0, "audit restart"+signature, "", "Started the state again")
		s.run(0, hook, call, "^$")
		s.run(0, "audit verify", "", `vanished.*"lead"`)
	}
}

// longFormat1 lengthens the sample of format 1 with large records, as that release wrote them.
func longFormat1(s sampleState) (records int, head string) {
	log := []byte(s.read("shop/state.json.log"))
	records, head = bytes.Count(log, []byte("\n")), string(log[len(log)-67:len(log)-3])
	for range 600 {
		records++
		body := fmt.Appendf(nil, `{"record":%d,"previous":"%s","event":{"kind":"history","at":"2026-01-01T00:00:00Z","what":"%s"},"writes":{}`, records, head, strings.Repeat("long ", 2000))
		head = fmt.Sprintf("%x", sha256.Sum256(body))
		log = fmt.Appendf(append(log, body...), `,"hash":"%s"}`+"\n", head)
	}
	s.put("shop/state.json.log", string(log))
	s.put("shop/state.json", fmt.Sprintf("%-191s\n", fmt.Sprintf(`{"continuum_state": 1, "records": %d, "bytes": %d, "head": "%s"}`, records, len(log), head)))
	return records, head
}

// Each writer is killed a little later than the one before, until one gets through.
func (s sampleState) killAtEveryStage(command, stdin string, after func()) {
	random := rand.New(rand.NewPCG(6, 6))
	for delay := 2 * time.Millisecond; ; delay += delay/4 + time.Duration(random.IntN(1000))*time.Microsecond {
		run := s.command(command)
		run.Stdin = strings.NewReader(stdin)
		timer := time.AfterFunc(time.Hour, func() { _ = run.Process.Kill() })
		if err := run.Start(); err != nil {
			s.Fatal(err)
		}
		timer.Reset(delay)
		killed := exitStatus(run.Wait()) == -1
		timer.Stop()
		after()
		if !killed {
			return
		}
	}
}

func TestKillsDuringMigrationAndPruningLoseNothing(t *testing.T) {
	folder := copyOfSamples(t)
	shop := folderState(t, folder, "shop")
	_, head := longFormat1(shop)
	shop.killAtEveryStage("check shop.pi --entity Refund", `{"customer": "zed", "amount": 0}`, func() { shop.run(0, "audit verify --head "+head, "", "whole") })
	shop.run(0, "check shop.pi --entity Refund", `{"customer": "zed", "amount": 0}`, "")
	if !strings.Contains(shop.read("shop/state.json"), `"continuum_state": 2`) || len(shop.read("shop/state.json.log")) > 1<<20 {
		t.Fatal("the state was not upgraded and sealed")
	}
	shop.killAtEveryStage("audit prune --before 2026-01-02"+signature, "", func() { shop.run(0, "audit verify --head "+head, "", "") })
	shop.run(0, "audit verify", "", "pruned")
	shop.run(1, "status", "", `(?s)FROZEN  Refund "ben".*Total 2.*WAITING Refund "cy".*review 9`)
	shop.run(1, "check shop.pi --entity Refund", `{"customer": "ana", "amount": 51}`, `= 501 is not <= 500`)
}

func TestAFullDiskTearsNoFile(t *testing.T) {
	folder := t.TempDir()
	run := func(blocks int, args ...string) error {
		command := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, blocks), "sh", binary}, args...)...)
		command.Dir = folder
		return command.Run()
	}
	files := func() (all string) {
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(filepath.Join(folder, name)); !entry.IsDir() && !strings.Contains(name, "cache") {
				all += name + "\n" + string(content)
			}
			return nil
		})
		return all
	}
	for _, c := range []struct {
		blocks int
		args   []string
	}{
		{2, []string{"init", "game"}},
		{0, []string{"init", "agent"}},
		{0, []string{"hook", "install", "claude"}},
		{-1, []string{"decision", "log", "--question", "Which queue?", "--answer", "Ours"}},
		{4, []string{"decision", "log", "--question", "Which cache?", "--answer", strings.Repeat("word ", 900)}},
	} {
		if before := files(); c.blocks >= 0 && (run(c.blocks, c.args...) == nil || files() != before) {
			t.Errorf("%q did not fail cleanly", c.args[:2])
		}
		if err := run(1<<20, c.args...); err != nil {
			t.Fatalf("%q, with room: %v", c.args[:2], err)
		}
	}
}
