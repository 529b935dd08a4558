package proxy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"continuum/adapters/internal/proxy"
	"continuum/adapters/internal/proxy/upstream"
)

// inProject moves to a new directory that holds "work" and "code", and returns it.
func inProject(t *testing.T) string {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(root)
	for _, name := range []string{"work", "code"} {
		if err := os.Mkdir(name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.ToSlash(root)
}

func guardingFiles(t *testing.T, server upstream.Server, rootGiven bool) *wire {
	return newWire(t, func(p *proxy.Proxy) {
		p.Servers, p.RootGiven = []upstream.Server{server}, rootGiven
		p.Gate.LoadPolicy = compiling(`entity E when tool != "put_page" { tool: text  writes: sequence(text) }
constraint Keep { rule: E must satisfy "work/a.txt" not in writes and "offered/b.txt" not in writes }`)
	})
}

func TestARelativePathIsJudgedWhereverTheServerCouldTakeIt(t *testing.T) {
	root := inProject(t)
	for _, server := range []upstream.Server{
		{Command: "files", Args: []string{"./work"}},
		{Command: "npx", Args: []string{"-y", "files", "code", "work"}},
		{Command: "files", Args: []string{"--dir=work"}},
		{Command: "files", Env: map[string]string{"NOTES_DIR": "work"}},
		{Command: "sh", Args: []string{"-c", "cd work; serve"}},
	} {
		w := guardingFiles(t, server, server.Command == "sh")
		w.refuses(call(1, "write_file", `{"path":"a.txt"}`), "Keep")
		w.passes(call(2, "write_file", `{"path":"b.txt"}`))
		w.passes(fmt.Sprintf(`{"id":0,"result":{"roots":[{"uri":"file://%s/offered"}]}}`, root))
		w.refuses(call(3, "write_file", `{"path":"b.txt"}`), "Keep")
	}
}

func TestARelativePathIsRefusedIfOnlyTheServerKnowsWhereItStarts(t *testing.T) {
	root := inProject(t)
	for _, server := range []upstream.Server{
		{Command: "notes"},
		{URL: "http://127.0.0.1:1/mcp"},
		{Command: "notes", Directory: "code"},
		{Command: "node", Args: []string{"code"}},
		{Command: "uv", Args: []string{"--directory", "code", "run", "notes"}},
		{Command: "notes", Args: []string{"--log-dir=code"}, Env: map[string]string{"PYTHONPATH": "code"}},
	} {
		w := guardingFiles(t, server, false)
		w.server.tools = `{"name":"write_file"},{"name":"put_page"}`
		w.refuses(call(1, "write_file", `{"path":"a.txt"}`), "--root")
		w.refuses(call(1, "unlisted_write", `{"path":"../a.txt"}`), "--root")
		w.passes(call(2, "write_file", `{"path":"`+root+`/work/b.txt"}`))
		w.passes(call(3, "read_file", `{"path":"a.txt"}`)) // no rule is about reads
		w.passes(call(4, "put_page", `{"path":"a.txt"}`))  // or about this tool
	}
	guardingFiles(t, upstream.Server{Command: "notes"}, true).passes(call(1, "write_file", `{"path":"a.txt"}`))
}

func TestARelativePathMayStartInADirectoryThatTheCallNames(t *testing.T) {
	root := inProject(t)
	w := guardingFiles(t, upstream.Server{Command: "git"}, false)
	w.refuses(call(1, "write_files", `{"repo_path":"`+root+`/work","files":["a.txt"]}`), "Keep")
	w.passes(call(2, "write_files", `{"repo_path":"`+root+`/work","files":["b.txt"]}`))
	guardingFiles(t, upstream.Server{Command: "git"}, true).refuses(call(1, "write_file", `{"cwd":"work","path":"a.txt"}`), "Keep")
}
