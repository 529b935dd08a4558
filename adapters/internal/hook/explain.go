package hook

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/observe/toolcall"
	"continuum/adapters/internal/toolgate"
	"continuum/adapters/scrub"
	"continuum/lang/plain"
)

// An Explanation is the ruling on one command, and the facts behind it.
type Explanation struct {
	Ruling govern.Ruling  `json:"ruling"`
	Reason string         `json:"reason,omitzero"`
	Call   *toolcall.Call `json:"call"`
}

// Explain rules on a shell command in a directory, as the first call of a new session. It runs nothing and records nothing.
func (h Hook) Explain(command, dir string) (*Explanation, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	h.trying, h.Shadow = true, false
	root, _ := toolcall.RepositoryOf(dir)
	root = cmp.Or(h.Root, root)
	gate, err := h.open(root)
	if err != nil {
		return nil, err
	}
	defer gate.State.Close()
	place := gate.Place(root)
	place.Wants = nil
	call := h.describe(&event{client: h.Client, Session: "explain", Folder: dir, Tool: "Bash", Input: objectWith("command", command)}, place)
	decision, err := gate.Judge(toolgate.Request{Call: call, CanAsk: true, DryRun: true})
	if err != nil {
		return nil, err
	}
	return &Explanation{decision.Ruling, decision.Reason, call}, nil
}

func (e *Explanation) String() string {
	lines := []string{map[govern.Ruling]string{govern.Allow: "Allowed.", govern.Ask: "Asked: a person must agree.", govern.Deny: "Refused."}[e.Ruling]}
	if e.Reason != "" {
		lines = append(lines, strings.Split(e.Reason, "\n")...)
	}
	lines = append(lines, "")
	add := func(label string, values ...string) {
		if len(values) > 0 {
			lines = append(lines, fmt.Sprintf("  %-9s %s", label, plain.Escaped(strings.Join(values, ", "))))
		}
	}
	for _, step := range e.Call.Steps {
		add("step", step.Line+noted(step.Role == toolcall.Test, "tests")+noted(step.DryRun, "dry run"))
	}
	add("reads", e.Call.Reads...)
	add("writes", e.Call.Writes...)
	for _, effect := range e.Call.Effects {
		add(string(effect.Action), effect.What+noted(true, effect.Area)+noted(effect.Recoverable, "recoverable")+noted(effect.Production, "production"))
	}
	for _, push := range e.Call.Pushes {
		add("pushes", push.Branches...)
	}
	add("unclear", e.Call.Unclear...)
	if e.Call.Network {
		add("uses", "the network")
	}
	return scrub.Text(strings.Join(lines, "\n")) + "\n"
}

func noted(holds bool, note string) string {
	if !holds {
		return ""
	}
	return " (" + note + ")"
}
