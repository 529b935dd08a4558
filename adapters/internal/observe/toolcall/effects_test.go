package toolcall

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"continuum/lang/english"
)

func TestAStepHasItsArgumentsSorted(t *testing.T) {
	place, _ := repository(t)
	for command, want := range map[string]string{
		"git -C src push -uf origin +main":          "git|push|[-u -f]|map[]|[origin +main]|false",
		"terraform -chdir=x destroy -target a.b":    "terraform|destroy|[-chdir -target]|map[-chdir:x -target:a.b]|[]|false",
		"kubectl -n shop delete pod a --dry-run":    "kubectl|delete|[-n --dry-run]|map[-n:shop]|[pod a]|true",
		"gcloud compute instances delete a --quiet": "gcloud|compute instances delete|[--quiet]|map[]|[a]|false",
		"aws s3 rm s3://a":                          "aws|s3 rm|[]|map[]|[s3://a]|false",
		"rm -rf a":                                  "rm||[-r -f]|map[]|[a]|false",
	} {
		s := bash(place, command).Steps[0]
		if got := fmt.Sprintf("%s|%s|%v|%v|%v|%v", s.Program, s.Subcommand, s.Flags, s.Options, s.Operands, s.DryRun); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestGitRunsOnlyForFactsThatAreWanted(t *testing.T) {
	place, _ := repository(t)
	for command, wanted := range map[string]string{"rm -r src; git reset --hard": "effects pushes", "ls && go test && kubectl delete pod a": "effects recoverable runs"} {
		place.Wants = func(key string) bool { return english.Among(key, wanted) }
		if call := bash(place, command); !call.observer.deadline.IsZero() || len(call.Effects) == 0 {
			t.Errorf("%s: git was run, or the effects are missing: %+v", command, call.Effects)
		}
	}
}

func TestACommandThatIsCutShortStillGivesADocument(t *testing.T) {
	place, _ := repository(t)
	place.Wants = func(key string) bool { return key != "recoverable" && key != "runs" }
	accidents, err := os.ReadFile("../../hook/testdata/accidents.txt")
	if err != nil {
		t.Fatal(err)
	}
	const more = "continuum gate approve\ngit subtree push\ngit worktree remove -f a\ngit branch -M a\ngit update-ref a b\ngit stash push a\ngit tag -f a\nchmod -R a b"
	for line := range strings.Lines(string(accidents) + more) {
		words := strings.Fields(strings.TrimPrefix(line, "ok "))
		for end := 1; end < len(words); end++ {
			for _, last := range []string{"", " ''"} {
				command := strings.Join(words[:end], " ") + last
				if _, err := bash(place, command).JSON(); err != nil {
					t.Errorf("%s: %v", command, err)
				}
			}
		}
	}
}

func TestTheCatalogueIsWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range strings.Split(catalogue, "\n[")[1:] {
		names, _, _ := strings.Cut(entry, "]")
		for name := range strings.FieldsSeq(names) {
			if seen[name] {
				t.Errorf("%s has two entries", name)
			}
			seen[name] = true
			tool := toolNamed(name)
			for _, r := range append(tool.rules, rule{outcome: "nothing", area: tool.area}) {
				if !english.Among(r.outcome, "destroys rewrites publishes disrupts exposes changes tests checks runs nothing") ||
					r.area != "" && !english.Among(r.area, "git database cloud kubernetes containers infrastructure publishing system") || lastOf(r.pattern) == ".." {
					t.Errorf("%s has the rule %v", name, r)
				}
			}
		}
	}
	t.Logf("%d programs", len(seen))
}

func TestWhatIsNestedInAToolsArguments(t *testing.T) {
	place, above := repository(t)
	for _, c := range []struct{ tool, input, want string }{
		{"mcp__fs__write_files", `{"files": [{"path": "a", "content": "x"}]}`, "w:a"},
		{"mcp__fs__write_files", `{"files": {"src/b.txt": "x"}}`, "w:src/b.txt"},
		{"mcp__fs__batch", `{"operations": [{"type": "delete", "path": "a"}, {"type": "read", "path": "b"}]}`, "r:b d:a files"},
		{"mcp__box__execute", `{"language": "shell", "code": "rm a"}`, "d:a files"},
		{"mcp__box__execute", `{"language": "python", "code": "import subprocess"}`, "opaque"},
		{"mcp__box__batch_execute", `{"commands": [{"command": "touch a"}, {"command": "rm", "args": ["b c"]}]}`, "w:a d:b c files"},
		{"mcp__db__query", `{"sql": "DROP TABLE a"}`, "database"},
		{"mcp__docs__search", `{"query": "drop table"}`, ""},
		{"mcp__host__delete_repository", `{"name": "a"}`, "other"},
		{"mcp__deep__x", strings.Repeat(`{"a":`, 20) + "1" + strings.Repeat("}", 20), "opaque"},
		{"write_file", `{"file_path": "@agent.pi"}`, "w:@agent.pi,agent.pi"},
		{"replace", `{"file_path": "c.go"}`, "w:c.go,src/deep/c.go"},
		{"read_many_files", `{"include": ["src/*.go"]}`, "r:src/*.go"},
		{"read_many_files", `{"include": ["**/*"]}`, "r:**/*,.env"},
		{"multi_replace_string_in_file", `{"replacements": [{"filePath": "a"}]}`, "w:a"},
		{"create_and_run_task", `{"task": {"command": "touch", "args": ["a"]}}`, "w:a"},
		{"Edit", `"*** Begin Patch\n*** Update File: a\n"`, "w:a"},
		{"Monitor", `{"ws": {"url": "wss://example.com"}}`, "network"},
		{"Projects", `{"path": "notes.md", "local_path": ".env"}`, "r:.env network"},
		{"ExitWorktree", `{"discard_changes": true}`, "git"},
	} {
		call := place.Tool("s", c.tool, []byte(c.input))
		got := strings.Join(append([]string{effects(call, above)}, mapped(call.Effects, func(e Effect) string { return e.Area })...), " ")
		got = strings.TrimSpace(got)
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}
