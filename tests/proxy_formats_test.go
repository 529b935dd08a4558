package tests

import (
	"os"
	"path/filepath"
	"testing"
)

// The sample has a counted call, two that no rule judged, three pinned tools, and a change to one that waits. Never make it again.
func TestAStateThatAProxyLeftGoesOn(t *testing.T) {
	s := sampleState{t, t.TempDir(), []string{"--state", "s/state.json"}}
	if err := os.CopyFS(s.folder, os.DirFS("testdata/proxy-2")); err != nil {
		t.Fatal(err)
	}
	s.run(0, "audit verify --head 3b1adf9a04ede7e99097a3a203cf6084a4792c9ec984e47ee932704e102bddb7", "", "")
	s.run(0, "audit show", "", `(?s)first saw 3 tools.*allowed a call to "look_up".*denied a call to "Refund".*"notify" has changed`)

	p := startMortalProxy(t, filepath.Join(s.folder, "p.pi"), []string{"--state", filepath.Join(s.folder, "s", "state.json")}, "cat")
	const list, changed = `{"id": 0, "method": "tools/list"}`, `{"id": 0, "result": {"tools": [{"name": "refund"}, {"name": "notify", "description": "Sends a note, and a copy."}]}}`
	p.hears(list, "tools/list")
	p.hears(changed, `"Sends a note."`)
	p.hears(mcpCall("notify"), "review 7")
	p.hears(mcpCall("refund", `"amount": 101`), "= 501 is not")
	s.run(0, "review approve 7 --by lead --reason sample", "", "may be used")
	p.hears(list, "tools/list")
	p.hears(changed, "and a copy")
	s.run(0, "audit verify", "", "")
}
