//go:build unix

package tests

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func mcpLibrary(limit string) string {
	return `domain lib { audit_interval: 24 hours }
entity Refund { amount: number }
constraint Cap { priority: high  rule: Refund.amount must remain below ` + limit + `  on_violation: warn }`
}

// mcpNeighbours makes a root, and beside it a directory whose name starts the same.
// The test fails if that directory changes.
func mcpNeighbours(t *testing.T, links map[string]string) (root, outside string) {
	root = filepath.Join(t.TempDir(), "root")
	outside = root + "-outside"
	mcpWrite(t, root, "package.json", `{"name": "mine"}`)
	mcpWrite(t, outside, "lib.pi", mcpLibrary("500"))
	mcpWrite(t, outside, "state.json", `{"violation_counts": {"Cap": 2}}`)
	for name, target := range links {
		link := filepath.Join(root, name)
		_ = os.MkdirAll(filepath.Dir(link), 0o700)
		if err := os.Symlink(filepath.Join(outside, target), link); err != nil {
			t.Fatal(err)
		}
	}
	contents := func() map[string]string {
		files := map[string]string{}
		_ = filepath.WalkDir(outside, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
			return err
		})
		return files
	}
	before := contents()
	t.Cleanup(func() {
		if after := contents(); !maps.Equal(before, after) {
			t.Errorf("outside the root, %v became %v", before, after)
		}
	})
	return root, outside
}

func TestMCPKeepsStatesUnderTheRoot(t *testing.T) {
	root, outside := mcpNeighbours(t, map[string]string{"out": ".", "link.json": "state.json", "dangling.json": "new.json"})
	server, source := startMCP(t, root), mcpSource(mcpPolicy)
	for path, cause := range map[string]string{
		"../root-outside/state.json": "outside", "../root-outside/new/state.json": "outside", outside + "/state.json": "outside",
		"out/state.json": "outside", "out/new/state.json": "outside", "link.json": "outside", "missing/../link.json": "outside",
		"dangling.json": "link to something", "notes.txt": ".json file", ".": ".json file", "~/state.json": ".json file", "a\n.json": ".json file",
		"file://" + outside + "/state.json": "never a URL", "postgres:///state.json": "never a URL", "package.json": "not a state",
	} {
		argument := fmt.Sprintf(`"state_path": %q`, path)
		server.refuses(cause, source, mcpRefund("900"), `"persist": true`, argument)
		server.ask(mcpCall("governance_status", argument)).wantRefusal(t, cause)
	}
	files, _ := os.ReadDir(root)
	if mine, _ := os.ReadFile(filepath.Join(root, "package.json")); len(files) != 4 || string(mine) != `{"name": "mine"}` {
		t.Errorf("refused calls left %v, and package.json as %s", files, mine)
	}

	// A state that is already open is checked again.
	server.check(source, mcpRefund("900"), fmt.Sprintf(`"persist": true, "state_path": %q`, root+"/gov/state.json"))
	_ = os.RemoveAll(root + "/gov")
	_ = os.Symlink(outside, root+"/gov")
	server.refuses("outside", source, mcpRefund("900"), mcpPersist)
}

func TestMCPFollowsNoLinkBesideAState(t *testing.T) {
	for name, target := range map[string]string{
		"traces": ".", "state.json.log": "new", "state.json.lock": "new", "state.json.index": "new", "state.json.tmp": "new", "state.json.v0.2": "state.json",
	} {
		root, _ := mcpNeighbours(t, map[string]string{"gov/" + name: target})
		got := startMCP(t, root).ask(mcpCall("check_governance", mcpSource(mcpPolicy), mcpRefund("900"), mcpPersist))
		if result := got.Result.StructuredContent; result.Passed || result.Trace.UpdatedViolationCounts["Cap"] > 1 {
			t.Errorf("%s: got %s", name, got.line)
		}
	}
}

func TestMCPIncludes(t *testing.T) {
	root, outside := mcpNeighbours(t, map[string]string{"out": ".", "link.pi": "lib.pi"})
	mcpWrite(t, root, "lib/far.pi", `include "../../root-outside/lib.pi"`)
	if err := unix.Mkfifo(filepath.Join(root, "pipe.pi"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := startMCP(t, root)
	including := func(path string) string {
		return mcpSource(fmt.Sprintf(`include %q
domain shop { audit_interval: 24 hours  imports: [lib.Cap] }
entity Refund { amount: number }
enforce { entity: Refund  constraints: [Cap] }
arbiter Keeper { never_acceptable: ["constraint_removal"] }`, path))
	}
	for path, cause := range map[string]string{
		"../root-outside/lib.pi": "outside the root", "lib/far.pi": "outside the root", outside + "/lib.pi": "relative",
		"out/lib.pi": "escapes", "link.pi": "escapes", "pipe.pi": "not a regular file", "lib/cap.pi": "no such file",
	} {
		server.refuses(cause, including(path), mcpRefund("1"))
	}

	// The edit keeps the file's size and time.
	library, source := mcpWrite(t, root, "lib/cap.pi", mcpLibrary("500")), including("lib/cap.pi")
	info, _ := os.Stat(library)
	before := server.check(source, mcpRefund("300"))
	_ = os.Chtimes(mcpWrite(t, root, "lib/cap.pi", mcpLibrary("200")), info.ModTime(), info.ModTime())
	if after := server.check(source, mcpRefund("300")); !before.Passed || after.Passed {
		t.Errorf("passed was %t before the include changed, and %t after", before.Passed, after.Passed)
	}
	_ = os.Remove(library)
	server.refuses("no such file", source, mcpRefund("1"))
}
