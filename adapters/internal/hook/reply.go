package hook

import (
	"strings"

	"github.com/go-json-experiment/json"

	"continuum/adapters/govern"
)

// A Reply is a hook's answer to one event.
type Reply struct {
	Ruling govern.Ruling
	Reason string
	// Context is for the agent to read, whatever the ruling. It reaches the
	// agent only from an event for which takesContext holds.
	Context string
	// Warnings about the policy are for the user.
	Warnings []string
}

// takesContext reports whether this is the one event of a call whose reply can tell the agent something.
func (e *event) takesContext() bool {
	if e.moment == opening {
		return true
	}
	if e.client == Claude || e.client == Codex || e.client == VSCode {
		return e.moment == before
	}
	return e.moment == after
}

// An answer has the keys of all the clients. Codex refuses one that it does not know.
type answer struct {
	Specific specific `json:"hookSpecificOutput,omitzero"`

	SystemMessage string `json:"systemMessage,omitzero"` // is shown to the user

	Decision string `json:"decision,omitzero"`
	Reason   string `json:"reason,omitzero"`

	CopilotDecision string `json:"permissionDecision,omitzero"`
	CopilotReason   string `json:"permissionDecisionReason,omitzero"`
	CopilotContext  string `json:"additionalContext,omitzero"`

	Permission   string `json:"permission,omitzero"`
	UserMessage  string `json:"user_message,omitzero"`
	AgentMessage string `json:"agent_message,omitzero"`
	Context      string `json:"additional_context,omitzero"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitzero"`
	Reason   string `json:"permissionDecisionReason,omitzero"`
	Context  string `json:"additionalContext,omitzero"`
}

// render writes a reply in the client's terms. With no objection it is empty:
// in Claude Code, "allow" would skip the user's own permission rules.
func (e *event) render(reply Reply, sayAllow bool) []byte {
	var a answer
	var ruling string
	if reply.Ruling != govern.Allow {
		ruling = "deny"
		if reply.Ruling == govern.Ask {
			ruling = "ask"
		}
	}
	if !e.takesContext() {
		reply.Context = ""
	}
	switch e.client {
	case Cursor:
		a = answer{Permission: ruling, UserMessage: reply.Reason, AgentMessage: reply.Reason, Context: reply.Context}
		if ruling == "" && sayAllow && e.moment == before {
			a.Permission = "allow"
		}
	case Gemini:
		a = answer{Decision: ruling, Reason: reply.Reason, Specific: specific{Context: reply.Context}}
	case Copilot: // what is taken for it may be another client that reads Claude Code's settings
		a = answer{CopilotDecision: ruling, CopilotReason: reply.Reason, CopilotContext: reply.Context, Specific: specific{Decision: ruling, Reason: reply.Reason}}
	default:
		a.Specific = specific{Decision: ruling, Reason: reply.Reason, Context: reply.Context}
	}
	if e.client != Cursor && reply.Warnings != nil {
		a.SystemMessage = "Continuum: " + strings.Join(reply.Warnings, "; ")
	}
	if a.Specific != (specific{}) {
		a.Specific.Event = e.Name
	}
	if a == (answer{}) {
		return nil
	}
	text, _ := json.Marshal(a, lenient()) // it is all text
	return append(text, '\n')
}
