package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"continuum/adapters/gate"
	"continuum/adapters/gate/moltbook/moltbooktest"
	"continuum/tests/gittest"
)

// The operator's way from the starter to an autonomous agent, through the binary.
func TestFromTheStarterToAReleasedAgent(t *testing.T) {
	platform := moltbooktest.Start()
	defer platform.Close()
	t.Chdir(gittest.New(t))
	t.Setenv(gate.KeyVariable, strings.Repeat("FAKE", 6))
	run := func(status int, want, command string, more ...string) {
		t.Helper()
		if got := continuum(t, status, append(strings.Fields(command), more...)...); !strings.Contains(got, want) {
			t.Fatalf("%s did not say %q:\n%s", command, want, got)
		}
	}
	edit := func(name, old, replacement string) {
		text, _ := os.ReadFile(name) // the next command fails if it is not there
		gittest.Write(t, ".", name, strings.ReplaceAll(string(text), old, replacement))
	}
	head := func() string { return gittest.Run(t, ".", "rev-parse", "HEAD") }
	const signed, state = " --by operator --reason test", " --state .continuum/outbound/state.json"

	run(0, "GO.md", "init outbound")
	run(1, "NoTransport", "gate send --draft draft.json")
	edit("outbound.json", `"platform": ""`, fmt.Sprintf(`"platform": %q`, platform.URL))
	gittest.Write(t, ".", ".gitignore", ".continuum/\nfirst.json\n")
	gittest.Commit(t, ".", "Start")
	run(0, "claimed", "gate health")
	run(0, `"retry_category":"safe_read"`, "gate feed --format json")
	gittest.Write(t, ".", "first.json", `{"action_id": "first", "submolt_name": "general", "title": "Hello", "content": "A first post."}`)
	run(0, "APPROVED post first", "gate approve first.json")
	run(0, "A first post.", "gate show first")
	run(1, "section A is required", "gate authorise first"+signed)

	edit("GO.md", "| | | | |", "| pass | "+head()+" | operator | today |")
	gittest.Commit(t, ".", "Sign")
	run(0, "14 rows: 14 complete", "checklist verify GO.md --require-complete a,b,c")
	run(1, "it has no GO-2", "gate send first")
	run(1, "needs a rider", "gate authorise first"+signed)
	var rider []string
	for _, field := range gate.RiderFields() {
		value, exact := map[string]string{"action_id": "first", "execution_commit_reference": head()}[field]
		if !exact {
			value = "the runbook"
		}
		rider = append(rider, "--rider", field+"="+value)
	}
	run(0, "may be sent once", "gate authorise first"+signed, rider...)
	platform.Queue(moltbooktest.Write, moltbooktest.Challenged("p", time.Now().Add(time.Hour)))
	run(3, "a riddle", "gate send first")
	run(1, "AlreadySent", "gate send first")
	run(3, "UNVERIFIED", "gate status")
	run(0, "publication: published; verification: passed", "gate answer first 42")
	run(0, "discharged", "gate discharge first"+signed)
	run(0, "RELEASED", "gate release --for 1h"+signed)
	run(0, `"publication_status":"published"`, "gate send --draft draft.json --format json")

	platform.Queue(moltbooktest.Write, moltbooktest.Reply{Status: 502})
	edit("first.json", `"first"`, `"third"`)
	run(3, "The kill switch is engaged", "gate send --draft first.json")
	run(1, "FROZEN  KillSwitch", "status"+state)
	run(1, "confirmed_failure, by operator", "gate reconcile third --found no"+signed)
	run(0, "Cleared KillSwitch", "review clear --entity KillSwitch"+state+signed)
	run(1, "NotAuthorized", "gate send --draft draft.json")
	run(0, "The log is whole", "audit verify"+state)
	run(0, "0 would have gone otherwise", "audit replay outbound.pi"+state)
	if writes := platform.Received(moltbooktest.Write); len(writes) != 3 {
		t.Errorf("the platform got %v", writes)
	}
}
