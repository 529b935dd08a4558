package hook

import (
	"fmt"
	"slices"

	"continuum/lang/english"
	"continuum/lang/plain"
)

// A Client is a coding agent whose hooks we speak.
type Client string

// The clients.
const (
	Claude Client = "claude"
	Cursor Client = "cursor"
	Codex  Client = "codex"
	Gemini Client = "gemini"
	// Copilot CLI and VS Code also run the hooks in Claude Code's settings.
	Copilot Client = "copilot"
	VSCode  Client = "vscode"
)

// Clients lists their names.
func Clients() []string { return []string{"claude", "cursor", "codex", "gemini", "copilot", "vscode"} }

// Title returns the client's own name.
func (c Client) Title() string {
	return map[Client]string{Claude: "Claude Code", Cursor: "Cursor", Codex: "Codex", Gemini: "Gemini CLI", Copilot: "Copilot CLI", VSCode: "VS Code"}[c]
}

// canAsk reports whether the client puts a hook's question to its user.
func (c Client) canAsk() bool { return c == Claude || c == Copilot || c == VSCode }

// ParseClient returns the client of that name.
func ParseClient(name string) (Client, error) {
	if !slices.Contains(Clients(), name) {
		return "", fmt.Errorf("there is no client %s; write %s", plain.Quoted(name), english.Choices(Clients()))
	}
	return Client(name), nil
}

// A moment is where an event stands to its tool call.
type moment int

const (
	unrelated moment = iota
	before
	after   // which for some clients does not mean that it succeeded
	failed  // the client says so
	refused // it never ran
	opening // a session starts, and there is no call
)

// momentOf returns what an event is, and whose if its name tells. Cursor runs the
// hooks in Claude Code's settings too, so the event counts for more than the command line.
func momentOf(event string) (moment, Client) {
	switch event {
	case "PreToolUse", "PreSkillShellCommand":
		return before, ""
	case "PostToolUse":
		return after, ""
	case "PostToolUseFailure":
		return failed, ""
	case sessionStart:
		return opening, ""
	case "PermissionDenied":
		return refused, ""
	case "preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile":
		return before, Cursor
	case "postToolUse":
		return after, Cursor
	case "postToolUseFailure":
		return failed, Cursor
	case "BeforeTool":
		return before, Gemini
	case "AfterTool":
		return after, Gemini
	}
	return unrelated, ""
}
