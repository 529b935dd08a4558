package toolcall

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// repository makes /repo and /outside in a scratch directory, which is also the home directory.
func repository(t testing.TB) (place Place, above string) {
	t.Helper()
	above, err := filepath.EvalSymlinks(t.TempDir())
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	t.Setenv("HOME", above)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, file := range strings.Fields("repo/.git/HEAD repo/.env repo/agent.pi repo/src/a.go repo/src/b.go repo/src/deep/c.go repo/docs/guide.md outside/inner/file") {
		must(os.MkdirAll(filepath.Dir(filepath.Join(above, file)), 0o700))
		must(os.WriteFile(filepath.Join(above, file), []byte("text"), 0o600))
	}
	must(os.WriteFile(filepath.Join(above, "repo/docs/fix.patch"), []byte("--- a/agent.pi\n+++ b/agent.pi\n"), 0o600))
	for link, target := range map[string]string{"out": "../outside/inner", "dangling": above + "/outside/new", "settings": ".env", "loop": "loop"} {
		must(os.Symlink(target, filepath.Join(above, "repo", link)))
	}
	return Place{Root: filepath.Join(above, "repo")}, above
}

// effects writes what a call does on one line, with ^ for the directory above the repository.
func effects(c *Call, above string) string {
	var parts []string
	for i, paths := range [][]string{c.Reads, c.Writes, c.Deletes} {
		if len(paths) > 0 {
			parts = append(parts, fmt.Sprintf("%c:%s", "rwd"[i], strings.ReplaceAll(strings.Join(paths, ","), above, "^")))
		}
	}
	if c.Network {
		parts = append(parts, "network")
	}
	if c.Opaque {
		parts = append(parts, "opaque")
	}
	return strings.Join(parts, " ")
}

func TestAnMCPToolIsReadFromItsNames(t *testing.T) {
	place, above := repository(t)
	for _, c := range []struct{ tool, input, want string }{
		{"refund", `{"customer": "A", "amount": 150.02}`, ""},
		{"ping", ``, ""},
		{"read_text_file", `{"path": "settings"}`, "r:.env,settings"},
		{"read_multiple_files", `{"paths": ["src/a.go", 3, "~/x"]}`, "r:^/x,src/a.go"},
		{"write_file", `{"path": "dangling", "content": "x"}`, "w:^/outside/new,dangling"},
		{"writeFile", `{"filePath": "out/../x"}`, "w:^/outside/x,x"},
		{"edit_file", `{"path": "new/../out/file"}`, "w:^/outside/inner/file"},
		{"edit_file", `{"path": "loop"}`, "w:loop"},
		{"move_file", `{"source": "agent.pi", "destination": "../x"}`, "w:^/x,agent.pi"},
		{"copy_file", `{"source": ".env", "destination": "x"}`, "r:.env w:x"},
		{"delete_file", `{"path": "out"}`, "d:out"},
		{"read_file", `{"uri": "file://` + filepath.ToSlash(place.Root) + `/%2Eenv"}`, "r:%2Eenv,.env"},
		{"get_page", `{"url": "https://example.com"}`, "network"},
	} {
		if got := effects(place.MCP("s", "", c.tool, []byte(c.input)), above); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}

func TestTheDocumentKeepsNumbersAndRefusesARepeatedKey(t *testing.T) {
	place, _ := repository(t)
	text, err := place.MCP("s", "pay", "refund", []byte(`{"amount": 9007199254740993.10, "note": "\ud83d"}`)).JSON()
	if err != nil || !strings.Contains(string(text), `"amount":9007199254740993.10`) || !strings.Contains(string(text), `"reads":[]`) {
		t.Errorf("got %s, %v", text, err)
	}
	if _, err := place.MCP("s", "pay", "refund", []byte(`{"amount": 1, "amount": 900}`)).JSON(); err == nil {
		t.Error("a repeated key was taken")
	}
}
