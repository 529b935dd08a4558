package toolcall

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/tests/gittest"
)

func bash(place Place, command string) *Call {
	return place.Tool("s", "Bash", fmt.Appendf(nil, `{"command": %s}`, jsonText(command)))
}

func jsonText(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // bad UTF-8 is replaced
	return quoted
}

func effectCases(t testing.TB) (cases [][2]string) {
	text, err := os.ReadFile("testdata/effects.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if command, want, found := strings.Cut(line, " =>"); found && line[0] != '#' {
			cases = append(cases, [2]string{strings.ReplaceAll(command, "⏎", "\n"), strings.TrimSpace(want)})
		}
	}
	return cases
}

func TestWhatACommandDoes(t *testing.T) {
	place, above := repository(t)
	for _, c := range effectCases(t) {
		if got := effects(bash(place, c[0]), above); got != c[1] {
			t.Errorf("%s\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func stepOf(t *testing.T, call *Call, line string) (Step, int) {
	t.Helper()
	at := slices.IndexFunc(call.Steps, func(s Step) bool { return s.Line == line })
	if at < 0 {
		t.Fatalf("%s has no step %q: %+v", call.Input, line, call.Steps)
	}
	return call.Steps[at], at
}

func TestWhenSuccessProvesAStep(t *testing.T) {
	place, _ := repository(t)
	for want, commands := range map[bool][]string{
		true: {
			"t", "t 2>&1", "ls; t", "cd src && t && echo ok", "(t)", "{ t; }", "time t", "A=1 timeout 9 t", "bash -c t", "ls | t",
			"t || exit 1", "t || { echo no; exit 1; }", "set -o pipefail; t | tail | cat", "bash -o pipefail -c 't | tail'",
			"if t; then echo ok; else exit 1; fi", "f() { t; }; f", "exec t", "cd src || exit 1; t", "trap 'echo bye' EXIT; t",
		},
		false: {
			"t || true", "t; true", "t\necho $?", "t | tail", "t 2>&1 | tee log", "t &", "t & wait", "nohup t &", "setsid t", "! t", "true || t",
			"t && echo ok || echo no", "echo $(t)", "x=$(t); true", "if t; then echo ok; fi", "if false; then t; fi", "set -e; t; true",
			"exit 0; t", "test -f x && exit; t", "t || exit 0", "t || exit 256", "trap 'exit 0' EXIT; t", "f() { t; }", "f() { return 0; t; }; f",
			"for x in a; do break; t; done", "while false; do t; done", "case a in b) t;; esac", "echo a | xargs -r -I{} t", `find . -exec t \;`,
			"set -o pipefail; set +o pipefail; t | tail", "set -o pipefail; sh -c 't | tail'", "(set -o pipefail); t | tail", "set -n; t", "exec true; t",
		},
	} {
		for _, command := range commands {
			if step, _ := stepOf(t, bash(place, command), "t"); step.Proven != want {
				t.Errorf("%q: proven is %v", command, step.Proven)
			}
		}
	}
	if place.Tool("s", "Bash", []byte(`{"command": "t", "run_in_background": true}`)).Steps[0].Proven {
		t.Error("a run in the background was proven")
	}
}

func TestWhenAStepGuardsAnother(t *testing.T) {
	place, _ := repository(t)
	for want, commands := range map[bool][]string{
		true:  {"t && p", `t && git commit -m "$(date)" && p`, "if t; then ls; p; fi", "t || exit 1; p", "t && (p)"},
		false: {"t; p", "t || p", "t | p", "t | tail && p", "t && ls; p", "t & p", "! t && p", "t || true && p", "set -o pipefail; t | p"},
	} {
		for _, command := range commands {
			call := bash(place, command)
			guard, from := stepOf(t, call, "t")
			if _, to := stepOf(t, call, "p"); (to-from <= guard.Guards) != want {
				t.Errorf("%q: %+v", command, call.Steps)
			}
		}
	}
}

func TestAPushIsOneLineHoweverItIsSpelt(t *testing.T) {
	place, _ := repository(t)
	for _, command := range []string{
		"/usr/bin/git push", "git -C . --no-pager -c a.b=c push", "env A=1 git push", `g\it 'pu'sh`, "c=push; git $c", "echo push | xargs git",
		"git -c alias.p=push p", "git -c 'alias.p=!git push' p", "for c in status push; do git $c; done", "echo $(git push)", "GIT.exe push",
	} {
		call := bash(place, command)
		stepOf(t, call, "git push")
		if !slices.ContainsFunc(call.Commands, func(argv []string) bool { return slices.Equal(argv, []string{"git", "push"}) }) {
			t.Errorf("%q: commands are %q", command, call.Commands)
		}
	}
}

func TestAnAliasInGitsSettingsIsFollowed(t *testing.T) {
	repo := gittest.New(t)
	gittest.Run(t, repo, "config", "alias.up", "push origin")
	stepOf(t, bash(Place{Root: repo}, "git up main"), "git push origin main")
}

func TestASearchThatSkipsIgnoredFilesDoesNotReadThem(t *testing.T) {
	repo := gittest.New(t)
	for file, text := range map[string]string{".gitignore": "secrets.yml", "secrets.yml": "word", "server.key": "word"} {
		if err := os.WriteFile(repo+"/"+file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{"rg word": "r:server.key", "rg -u word": "r:secrets.yml,server.key"} {
		if got := effects(bash(Place{Root: repo}, command), repo); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestWhatGoesIntoFilesIsAbridged(t *testing.T) {
	place, _ := repository(t)
	script := func(text string) string { return fmt.Sprintf(`{"command": %s}`, jsonText(text)) }
	for _, c := range []struct{ tool, input, kept string }{
		{"Write", `{"file_path": ".env", "content": "A=PRIVATE"}`, `"file_path":".env"`},
		{"MultiEdit", `{"file_path": ".env", "edits": [{"old_string": "PRIVATE"}]}`, `"edits":{"bytes"`},
		{"replace", `{"file_path": ".env", "old_string": "a", "new_string": "PRIVATE"}`, ""},
		{"apply_patch", script("*** Add File: .env\n+PRIVATE"), ""},
		{"ApplyPatch", `"*** Add File: .env\n+PRIVATE"`, ""},
		{"mcp__files__write_file", `{"path": "a", "content": "PRIVATE", "branch": "b"}`, `"branch":"b"`},
		{"Bash", script("cat > .env <<'E'\nA=1\nB=PRIVATE\nE\nrm a"), `]\nE\nrm a"`},
		{"Bash", script("cat <<-E >> .env && tee b <<F\n\t$A PRIVATE $B\n\tE\nPRIVATE\nF"), `]\n\tE\n[`},
		{"Bash", script("cat > a <<E\n$(rm b)\nE\ntee c <<E\nPRIVATE\nE"), "$(rm b)"},
		{"Bash", script("cat <<E | tee .env\nPRIVATE\nE"), "tee .env"},
		{"Bash", script("sh > a <<E\nrm b\nE\ntee c <<E\nPRIVATE\nE"), `E\nrm b`},
	} {
		abridged := func(input string) string {
			call := place.Tool("s", c.tool, []byte(input))
			call.Abridge(func(string) bool { return false })
			text, _ := call.JSON()
			return string(text)
		}
		if got := abridged(c.input); strings.Contains(got, "PRIVATE") || !strings.Contains(got, c.kept) || got == abridged(strings.ReplaceAll(c.input, "PRIVATE", "PRIVATF")) {
			t.Errorf("%s: got %s", c.input, got)
		}
	}
}

func TestAChangeInTheBackgroundComesLast(t *testing.T) {
	place, _ := repository(t)
	if steps := bash(place, "(sleep 9; touch a) & t").Steps; !steps[len(steps)-1].Changes {
		t.Errorf("got %+v", steps)
	}
}

func TestWhatGrowsWithoutBoundIsOpaque(t *testing.T) {
	place, _ := repository(t)
	for name, command := range map[string]string{
		"braces":    "echo {1..999}{1..999}{1..999}",
		"loops":     strings.Repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 9) + "ls" + strings.Repeat("; done", 9),
		"doubling":  "a=xxxxxxxx; " + strings.Repeat("a=$a$a; ", 60) + "ls",
		"arrays":    "a=(x x); " + strings.Repeat(`a=("${a[@]}" "${a[@]}"); `, 60) + "ls",
		"functions": "f() { f; f; }; f",
		"brackets":  strings.Repeat("( ", 100_000) + "ls" + strings.Repeat(" )", 100_000),
		"chain":     strings.Repeat("ls && ", 100_000) + "ls",
		"wrappers":  strings.Repeat("env ", 10_000) + "ls",
		"aliases":   "git -c alias.a=a a",
		"length":    "echo " + strings.Repeat("x", maxScriptBytes),
	} {
		if call := bash(place, command); !call.Opaque {
			t.Errorf("%s: it was taken as understood", name)
		}
	}
}

func TestTheClientsOwnTools(t *testing.T) {
	place, above := repository(t)
	for _, c := range []struct{ tool, input, want string }{
		{"Read", `{"file_path": "settings"}`, "read r:.env,settings"},
		{"Grep", `{"pattern": "KEY", "glob": ".env"}`, "read r:.env"},
		{"Grep", `{"pattern": "te.t", "output_mode": "content"}`, "read r:.env"},
		{"Grep", `{"pattern": "te.t", "output_mode": "count"}`, "read "},
		{"grep_search", `{"pattern": "TODO"}`, "read "},
		{"Edit", `{"file_path": "out/file"}`, "write w:^/outside/inner/file"},
		{"NotebookEdit", `{"notebook_path": "a.ipynb"}`, "write w:a.ipynb"},
		{"Write", `{"where": "a"}`, "write opaque"},
		{"Delete", `{"file_path": "a"}`, "write d:a"},
		{"apply_patch", `{"command": "*** Begin Patch\r\n*** Add File: ../a\r\n+*** Delete File: b\r\n*** End Patch"}`, "write w:^/a"},
		{"ApplyPatch", `"*** Begin Patch\n*** Delete File: a\n"`, "write d:a"},
		{"run_shell_command", `{"command": "touch a", "dir_path": "src"}`, "shell w:src/a"},
		{"shell", `{"command": ["bash", "-lc", "rm 'a b'"], "workdir": ".."}`, "shell d:^/a b"},
		{"Bash", `{"command": 3}`, "shell opaque"},
		{"PowerShell", `{"command": "ls"}`, "shell opaque"},
		{"Monitor", `{"command": "rm a"}`, "other d:a"},
		{"web_fetch", `{"prompt": "read example.com"}`, "fetch network"},
		{"Task", `{"prompt": "rm a"}`, "other "},
		{"mcp__files__write_file", `{"path": "agent.pi"}`, "mcp w:agent.pi"},
		{"MCP:run_command", `{"command": "rm a"}`, "mcp d:a"},
	} {
		call := place.Tool("s", c.tool, []byte(c.input))
		if got := string(call.Kind) + " " + effects(call, above); got != c.want || call.Tool != c.tool {
			t.Errorf("%s %s: got %q, want %q", call.Tool, c.input, got, c.want)
		}
	}
}

func FuzzAnyCommandGivesADocument(f *testing.F) {
	for _, c := range effectCases(f) {
		f.Add(c[0])
	}
	accidents, err := os.ReadFile("../../hook/testdata/accidents.txt")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(accidents)) {
		f.Add(strings.TrimPrefix(line, "ok "))
	}
	place, _ := repository(f)
	f.Fuzz(func(t *testing.T, command string) {
		call := bash(place, command)
		call.Abridge(func(string) bool { return false })
		text, err := call.JSON()
		if err != nil || call.Opaque != (len(call.Unclear) > 0) {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
