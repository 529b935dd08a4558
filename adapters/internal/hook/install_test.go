package hook

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func apply(t *testing.T, in Installation, wantChange bool) string {
	t.Helper()
	if changed, err := in.Apply(); err != nil || changed != wantChange {
		t.Fatalf("changed is %v: %v", changed, err)
	}
	return read(t, in.File())
}

func installation(client Client) Installation {
	return Installation{Client: client, Folder: ".", Program: "continuum", Policy: "agent.pi"}
}

func TestWhatEachClientIsGiven(t *testing.T) {
	project(t)
	for client, want := range map[Client]string{
		Claude: `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"continuum hook claude \"${CLAUDE_PROJECT_DIR:-.}\"/agent.pi || exit 2","timeout":30,"onFailure":"block"}]}],"PostToolUse":[`,
		Codex:  `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"continuum hook codex \"$(git rev-parse --show-toplevel)\"/agent.pi || exit 2","timeout":30}]}],"PostToolUse":[`,
		Gemini: `{"hooks":{"BeforeTool":[{"hooks":[{"type":"command","command":"continuum hook gemini $GEMINI_PROJECT_DIR/agent.pi || exit 2","timeout":30000}]}],"AfterTool":[`,
		Cursor: `{"version":1,"hooks":{"preToolUse":[{"command":"continuum hook cursor agent.pi --say-allow","timeout":30,"failClosed":true}],"beforeReadFile":[`,
	} {
		text := apply(t, installation(client), true)
		tidy := jsontext.Value(text)
		if err := tidy.Indent(jsontext.WithIndent("  ")); err != nil || string(tidy)+"\n" != text {
			t.Errorf("%s is not laid out (%v):\n%s", client, err, text)
		}
		_ = tidy.Compact()
		if !strings.HasPrefix(string(tidy), want) {
			t.Errorf("%s: got %s", client, tidy)
		}
		apply(t, installation(client), false)
	}
}

func TestTheUsersSettingsStayAsTheyAre(t *testing.T) {
	const theirs = "{\r\n\t// Mine.\r\n\t\"big\": 9007199254740993.10,\r\n\t\"hooks\": {\r\n\t\t\"BeforeTool\": [\r\n" +
		"\t\t\t{\"matcher\": \"x\", \"hooks\": [{\"command\": \"continuum hook gemini other.pi\"}]} // Why.\r\n\t\t],\r\n\t\t\"AfterTool\": [],\r\n\t\t\"SessionStart\": []\r\n\t},\r\n\t\"z\": \"\\u00e9\"\r\n}\r\n"
	project(t)
	in := installation(Gemini)
	write(t, "dotfiles/gemini.json", theirs)
	write(t, ".gemini/other", "")
	if err := os.Symlink("../dotfiles/gemini.json", in.File()); err != nil {
		t.Fatal(err)
	}
	in.Flags = []string{"--shadow"}
	text := apply(t, in, true)
	rest := text
	for _, c := range []byte(theirs) {
		var found bool
		_, rest, found = strings.Cut(rest, string(c))
		if !found {
			t.Fatalf("something was lost:\n%s", text)
		}
	}
	if strings.Count(text, "--shadow\"") != 3 || strings.Count(text, "\n") != strings.Count(text, "\r\n") || read(t, "dotfiles/gemini.json") != text {
		t.Errorf("got:\n%s", text)
	}
	in.Flags = nil
	text = apply(t, in, true)
	if strings.Contains(text, "shadow") || strings.Count(text, "agent.pi") != 3 {
		t.Errorf("installing again did not replace the hook:\n%s", text)
	}
	in.Remove = true
	text = apply(t, in, true)
	if text != theirs {
		t.Errorf("removing the hook left:\n%q", text)
	}
}

func TestSettingsThatCannotBeEditedAreLeftAlone(t *testing.T) {
	project(t)
	in := installation(Claude)
	for _, text := range []string{`{"a": `, `[]`, `{"hooks": []}`, `{"hooks": {"PostToolUse": {}}}`, `{"hooks": {}, "hooks": {}}`} {
		write(t, in.File(), text)
		if _, err := in.Apply(); err == nil || !strings.Contains(err.Error(), "settings.json") || read(t, in.File()) != text {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestSettingsMayBeSavedInAnyWay(t *testing.T) {
	project(t)
	in := installation(Claude)
	for _, text := range []string{"", "{\r  \"model\": \"x\"\r}", "\ufeff{\"model\": \"x\"}", "{ /* c */ \"model\": \"x\", }"} {
		write(t, in.File(), text)
		if got := apply(t, in, true); strings.Count(got, "hook claude") != 4 || text != "" && !strings.Contains(got, `"model": "x"`) {
			t.Errorf("%q became %q", text, got)
		}
		apply(t, in, false)
	}
}

func TestAPolicysPathStaysOneWord(t *testing.T) {
	root := project(t)
	in := installation(Cursor)
	in.Policy = "my $rules/a;b.pi"
	if text := apply(t, in, true); !strings.Contains(text, `cursor 'my $rules/a;b.pi' `) {
		t.Errorf("got %s", text)
	}
	in = installation(Claude)
	in.Scope = User
	if text := apply(t, in, true); !strings.Contains(text, "claude "+root+"/agent.pi") {
		t.Errorf("got %s", text)
	}
}
