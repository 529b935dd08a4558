package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/lang/packs"
)

// An Installation puts a hook in a client's settings, or takes it out.
type Installation struct {
	Client  Client
	Scope   Scope
	Folder  string // the project's
	Program string // how the client is to run continuum
	Policy  string
	Flags   []string // for the hook
	Remove  bool
}

// A Scope is the sessions that an installed hook is for.
type Scope int

// The scopes.
const (
	Project        Scope = iota // in the project's settings
	Local                       // in Claude Code's settings for this clone, which it reads from any directory of it
	User                        // in the user's settings, for every project
	Subdirectories              // in the user's settings, for sessions that start below the project
)

// File returns the path of the client's settings.
func (in Installation) File() string {
	dir, name := "."+string(in.Client), "hooks.json"
	switch {
	case in.Scope == Local:
		name = "settings.local.json"
	case in.Client == Claude || in.Client == Gemini:
		name = "settings.json"
	case in.Client == Copilot || in.Client == VSCode:
		dir, name = ".github", filepath.Join("hooks", "continuum.json")
	}
	if in.Scope >= User {
		return filepath.Join(in.Client.home(), name)
	}
	return filepath.Join(in.Folder, dir, name)
}

// home returns the directory from which the client reads its user's settings.
func (c Client) home() string {
	home, _ := os.UserHomeDir() // Apply refuses to go on without one
	switch c {
	case Claude:
		return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	case Codex:
		return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	case Gemini:
		return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	case Copilot:
		return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	case VSCode:
		return filepath.Join(home, ".copilot")
	}
	return filepath.Join(home, "."+string(c))
}

// groupsHandlers reports whether the client's settings have each event's handlers in groups.
func (c Client) groupsHandlers() bool { return c == Claude || c == Codex || c == Gemini }

// events returns those that come before a call, and those that come after.
func (c Client) events() (before, after []string) {
	switch c {
	case Cursor: // which reads some files with no preToolUse
		return []string{"preToolUse", "beforeReadFile"}, []string{"postToolUse", "postToolUseFailure"}
	case Gemini:
		return []string{"BeforeTool"}, []string{"AfterTool"}
	case Codex:
		return []string{"PreToolUse"}, []string{"PostToolUse"}
	}
	return []string{"PreToolUse"}, []string{"PostToolUse", "PostToolUseFailure"}
}

// A handler is one entry in a client's settings.
type handler struct {
	Type       string `json:"type,omitzero"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout"`
	OnFailure  string `json:"onFailure,omitzero"`
	FailClosed bool   `json:"failClosed,omitzero"`
}

func shellWord(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangBash) // only a NUL cannot be, and no argument has one
	return quoted
}

// How a client's shell finds the project. VS Code runs Claude Code's hooks in the project, without its variable.
const (
	claudeProject = `"${CLAUDE_PROJECT_DIR:-.}"`
	gitRoot       = `"$(git rev-parse --show-toplevel)"`
)

// policyWord names the policy so that the settings serve any clone, from any directory in it.
func (in Installation) policyWord() (string, error) {
	if packs.Is(in.Policy) {
		return shellWord(in.Policy), nil
	}
	policy, err := filepath.Abs(in.Policy)
	if err != nil {
		return "", err
	}
	base, prefix := in.Folder, "" // Cursor runs a project's hooks in its directory
	switch root, inRepository := toolcall.RepositoryOf(in.Folder); {
	case in.Client == Claude:
		prefix = claudeProject + "/"
	case in.Client == Gemini:
		prefix = "$GEMINI_PROJECT_DIR/" // which Gemini quotes
	case in.Client != Cursor && inRepository:
		prefix = gitRoot + "/"
		folder, _ := filepath.EvalSymlinks(filepath.Dir(policy)) // as the root's are; if it fails, the path stays whole
		if filepath.IsAbs(folder) {
			base, policy = root, filepath.Join(folder, filepath.Base(policy))
		}
	}
	if base, err = filepath.Abs(base); err != nil {
		return "", err
	}
	if relative, _ := filepath.Rel(base, policy); filepath.IsLocal(relative) && in.Scope == Project {
		return prefix + shellWord(filepath.ToSlash(relative)), nil
	}
	return shellWord(filepath.ToSlash(policy)), nil
}

func (in Installation) handler(call string, gates bool) handler {
	const wait = 6 * Deadline // for a machine so busy that the hook is slow to start
	h := handler{Type: "command", Command: shellWord(filepath.ToSlash(in.Program)) + call, Timeout: int64(wait.Seconds())}
	shadow := false
	for _, flag := range in.Flags {
		h.Command, shadow = h.Command+" "+shellWord(flag), shadow || flag == "--shadow"
	}
	switch in.Client {
	case Cursor:
		h.Type = ""
	case Gemini:
		h.Timeout = wait.Milliseconds()
	}
	// A hook that is missing or killed must stop the call too.
	switch {
	case !gates || shadow:
	case in.Client == Cursor:
		h.Command, h.FailClosed = h.Command+" --say-allow", true
	case in.Client == Claude:
		h.Command, h.OnFailure = h.Command+" || exit 2", "block"
	case runtime.GOOS != "windows": // where their shell is PowerShell
		h.Command += " || exit 2"
	}
	if in.Scope == Local || in.Scope == Subdirectories {
		h.Command = in.onlyBelow(h.Command)
	}
	return h
}

// onlyBelow has the shell run a command only in a session that started below the project, in a
// directory with no hook of its own. So other projects are not held up if this one or continuum goes.
func (in Installation) onlyBelow(command string) string {
	project, _ := filepath.Abs(in.Folder) // policyWord has done so
	if resolved, err := filepath.EvalSymlinks(project); err == nil {
		project = resolved
	}
	started := `"$CLAUDE_PROJECT_DIR"`
	if in.Client == Gemini {
		started = "$GEMINI_PROJECT_DIR"
	}
	return fmt.Sprintf("case %s in %s/?*) grep -qs ' hook %s ' %[1]s/.%[3]s/settings.json || %s ;; esac", started, shellWord(filepath.ToSlash(project)), in.Client, command)
}

// Apply edits the settings, and reports whether they changed. All else in the
// file stays as it is written. After an error, nothing has changed.
func (in Installation) Apply() (changed bool, err error) {
	file := in.File()
	if in.Scope >= User && !filepath.IsAbs(file) {
		return false, fmt.Errorf("the user's settings would be %s, which is no absolute path; set HOME", file)
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	old, err := os.ReadFile(file)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return false, err
	}
	text, changed, err := in.edit(old)
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w", in.File(), err)
	}
	if !changed {
		return false, nil
	}
	if !isNew {
		return true, files.WriteAtomic(file, text)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return false, err
	}
	return true, files.WriteNew(file, text, 0o600)
}

func (in Installation) edit(old []byte) (text []byte, changed bool, err error) {
	policy, err := in.policyWord()
	if err != nil {
		return nil, false, err
	}
	s, err := parseSettings(old)
	if err != nil {
		return nil, false, err
	}
	was, call := s.root.Pack(), fmt.Sprintf(" hook %s %s", in.Client, policy)
	ours := func(command string) bool {
		command = strings.Replace(command, `"$CLAUDE_PROJECT_DIR"/`, claudeProject+"/", 1) // as it used to be written
		return strings.Contains(command+" ", call+" ")
	}
	before, after := in.Client.events()
	if in.Client.groupsHandlers() {
		after = append(after, sessionStart)
	}
	if !in.Client.groupsHandlers() && !in.Remove {
		s.member(&s.root, 0, "version", "1")
	}
	for i, event := range append(before, after...) {
		if in.Remove {
			s.remove(event, ours)
		} else if err := s.put(event, in.handler(call, i < len(before)), in.Client.groupsHandlers(), ours); err != nil {
			return nil, false, err
		}
	}
	text = s.root.Pack()
	return text, !bytes.Equal(text, was), nil
}
