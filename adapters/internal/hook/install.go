package hook

import (
	"bytes"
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
)

// An Installation puts a hook in a client's settings, or takes it out.
type Installation struct {
	Client  Client
	Folder  string // the project's, or for Anywhere the user's home
	Program string // how the client is to run continuum
	Policy  string
	Flags   []string // for the hook
	// Anywhere says that the settings are for all of the user's projects.
	Anywhere bool
	Remove   bool
}

// File returns the path of the client's settings.
func (in Installation) File() string {
	name := "hooks.json"
	if in.Client == Claude || in.Client == Gemini {
		name = "settings.json"
	}
	return filepath.Join(in.Folder, "."+string(in.Client), name)
}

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

// policyWord names the policy so that the settings serve any clone, from any folder in it.
func (in Installation) policyWord() (string, error) {
	policy, err := filepath.Abs(in.Policy)
	if err != nil {
		return "", err
	}
	base, prefix := in.Folder, "" // Cursor runs a project's hooks in its folder
	switch root, inRepository := toolcall.RepositoryOf(in.Folder); {
	case in.Client == Claude:
		prefix = `"$CLAUDE_PROJECT_DIR"/`
	case in.Client == Gemini:
		prefix = "$GEMINI_PROJECT_DIR/" // which Gemini quotes
	case in.Client == Codex && inRepository:
		prefix = `"$(git rev-parse --show-toplevel)"/`
		folder, _ := filepath.EvalSymlinks(filepath.Dir(policy)) // as the root's are; if it fails, the path stays whole
		if filepath.IsAbs(folder) {
			base, policy = root, filepath.Join(folder, filepath.Base(policy))
		}
	}
	if base, err = filepath.Abs(base); err != nil {
		return "", err
	}
	if relative, _ := filepath.Rel(base, policy); filepath.IsLocal(relative) && !in.Anywhere {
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
	return h
}

// Apply edits the settings, and reports whether they changed. All else in the
// file stays as it is written. After an error, nothing has changed.
func (in Installation) Apply() (changed bool, err error) {
	file := in.File()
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
	ours := func(command string) bool { return strings.Contains(command+" ", call+" ") }
	before, after := in.Client.events()
	if in.Client == Cursor && !in.Remove {
		s.member(&s.root, 0, "version", "1")
	}
	for i, event := range append(before, after...) {
		if in.Remove {
			s.remove(event, ours)
		} else if err := s.put(event, in.handler(call, i < len(before)), in.Client != Cursor, ours); err != nil {
			return nil, false, err
		}
	}
	text = s.root.Pack()
	return text, !bytes.Equal(text, was), nil
}
