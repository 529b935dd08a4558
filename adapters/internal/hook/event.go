package hook

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"continuum/adapters/internal/observe/toolcall"
	"continuum/lang/plain"
)

// maxEventBytes is the limit of any document.
const maxEventBytes = 32 << 20

// An event is what a client sends, with the keys of them all.
type event struct {
	Name         string         `json:"hook_event_name"`
	Session      string         `json:"session_id"`
	Conversation string         `json:"conversation_id"`
	Folder       string         `json:"cwd"`
	Workspaces   []string       `json:"workspace_roots"`
	Tool         string         `json:"tool_name"`
	Input        jsontext.Value `json:"tool_input"`
	UseID        string         `json:"tool_use_id"`

	Response    jsontext.Value `json:"tool_response"`
	Output      jsontext.Value `json:"tool_output"`
	Result      jsontext.Value `json:"tool_result"` // only Copilot CLI sends it
	ExitCode    *int           `json:"exit_code"`
	Interrupted bool           `json:"is_interrupt"`
	FailureType string         `json:"failure_type"`

	// Of Cursor's events for one sort of tool.
	Command  string `json:"command"`
	FilePath string `json:"file_path"`

	TurnID        string         `json:"turn_id"` // only Codex sends it
	CursorVersion string         `json:"cursor_version"`
	Timestamp     jsontext.Value `json:"timestamp"` // Claude Code sends none

	// As earlier versions of VS Code spell them.
	OtherName    string `json:"hookEventName"`
	OtherSession string `json:"sessionId"`

	moment moment
	client Client
}

// lenient takes text that a client cut in the middle of a character.
func lenient() json.Options { return jsontext.AllowInvalidUTF8(true) }

// withoutMark returns text in UTF-8, without the byte-order mark that Windows may add.
func withoutMark(text []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func readEvent(from io.Reader, client Client) (*event, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxEventBytes+1))
	if len(text) > maxEventBytes {
		return nil, fmt.Errorf("the event is over the limit of %d MiB", maxEventBytes>>20)
	}
	if err == nil {
		text, err = withoutMark(text)
	}
	e := new(event)
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = errors.New("it is empty")
	} else if err == nil {
		err = json.Unmarshal(text, e, lenient())
	}
	e.Name = cmp.Or(e.Name, e.OtherName)
	if err == nil && e.Name == "" {
		err = errors.New("it has no hook_event_name")
	}
	if err != nil {
		return nil, fmt.Errorf("standard input is not a hook's event: %w", err)
	}
	e.moment, e.client = momentOf(e.Name)
	switch {
	case e.moment == unrelated && e.Tool != "" && e.Name != "PermissionRequest" && e.Name != "afterMCPExecution":
		return nil, fmt.Errorf("%s is about a tool, and is no event that this hook knows", plain.Quoted(e.Name))
	case e.client != "":
	case e.CursorVersion != "":
		e.client = Cursor
	default:
		e.client = e.sender(client)
	}
	e.normalise()
	return e, nil
}

// sender tells apart the clients whose events have Claude Code's names.
func (e *event) sender(installedFor Client) Client {
	switch {
	case e.TurnID != "" || !installedFor.canAsk():
		return Codex // which is never asked, and never believed to have succeeded
	case installedFor == Claude && e.Timestamp == nil && e.Result == nil && e.Tool != "run_in_terminal":
		return Claude
	case e.UseID == "" || e.Result != nil:
		return Copilot
	}
	return VSCode
}

// normalise gives Cursor's events the shape of the others.
func (e *event) normalise() {
	e.Session = cmp.Or(e.Conversation, e.Session, e.OtherSession)
	switch e.Name {
	case "beforeShellExecution":
		e.Tool, e.Input = "Shell", objectWith("command", e.Command)
	case "PreSkillShellCommand":
		if e.Tool == "" {
			e.Tool, e.Input = "Bash", objectWith("command", e.Command)
		}
	case "beforeReadFile":
		e.Tool, e.Input = "Read", objectWith("file_path", e.FilePath)
	case "beforeMCPExecution":
		e.Tool = "MCP:" + e.Tool
	}
	e.Input = unwrapped(e.Input)
	if len(e.Result) > 0 {
		e.Response = e.Result
	} else if len(e.Output) > 0 {
		e.Response = unwrapped(e.Output)
	}
	for i, folder := range e.Workspaces {
		if drive := strings.TrimPrefix(folder, "/"); filepath.VolumeName(drive) != "" {
			e.Workspaces[i] = drive // from /C:/work
		}
	}
}

func objectWith(key, value string) jsontext.Value {
	text, _ := json.Marshal(map[string]string{key: value}, lenient()) // text always can be
	return text
}

// unwrapped returns the object that a JSON string holds, or else the value itself.
func unwrapped(value jsontext.Value) jsontext.Value {
	if inner := jsontext.Value(textOf(value)); inner.Kind() == '{' && inner.IsValid(lenient(), jsontext.AllowDuplicateNames(true)) {
		return inner
	}
	return value
}

func textOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text, lenient()) // what is no text has none
	return text
}

// id pairs a call with its outcome. Gemini and Copilot CLI give none, so there it is the call itself.
func (e *event) id() (id string, unique bool) {
	if e.UseID != "" {
		return e.Session + "/" + e.UseID, true
	}
	input := e.Input.Clone()
	_ = input.Canonicalize(lenient()) // it is then left as it was sent
	return fmt.Sprintf("%s/%s/%x", e.Session, e.Tool, sha256.Sum256(input)), false
}

// project returns the directory that the client was started in, if it says.
func (e *event) project() string {
	switch {
	case len(e.Workspaces) > 0:
		return e.Workspaces[0]
	case e.client == Claude:
		return os.Getenv("CLAUDE_PROJECT_DIR")
	case e.client == Gemini:
		return os.Getenv("GEMINI_PROJECT_DIR")
	}
	return ""
}

// preferWorkspaceOf puts first, of a workspace's directories, the one that holds the policy.
func (e *event) preferWorkspaceOf(policy string) {
	policy, _ = filepath.Abs(policy) // if it fails, no directory holds it
	for i, folder := range e.Workspaces {
		if below, _ := filepath.Rel(folder, policy); filepath.IsLocal(below) {
			e.Workspaces[0], e.Workspaces[i] = folder, e.Workspaces[0]
			return
		}
	}
}

// root returns the repository that the agent works on. The current directory
// comes last, since the agent can change it.
func (e *event) root(policy string) string {
	if project := e.project(); project != "" {
		root, _ := toolcall.RepositoryOf(project)
		return root
	}
	home, _ := os.UserHomeDir()
	own, inRepository := toolcall.RepositoryOf(filepath.Dir(policy))
	current, alsoInOne := toolcall.RepositoryOf(e.Folder)
	if below, _ := filepath.Rel(own, current); e.Folder == "" && !alsoInOne && own != home || filepath.IsLocal(below) && own != home && (inRepository || !alsoInOne) || inRepository && !alsoInOne {
		return own
	}
	return current
}
