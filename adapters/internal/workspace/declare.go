package workspace

import (
	"errors"

	"continuum/adapters/service"
	"continuum/rift"
)

// A Declaration asks a workspace what a user's sentence means.
type Declaration struct {
	Source    `json:",inline"`
	Text      string            `json:"text"`
	Known     []string          `json:"known"`
	Confirm   bool              `json:"confirm"`
	Aliases   []string          `json:"aliases"`
	Means     string            `json:"means"`
	Captures  map[string]string `json:"captures"`
	List      bool              `json:"list"`
	StatePath string            `json:"state_path"`
}

// A Declared is the answer to a Declaration.
type Declared struct {
	*service.Resolved `json:",inline"`
	Rendered          string            `json:"rendered_trace"`
	Standing          *service.Standing `json:"standing,omitzero"` // with a state
}

// Declare matches a sentence, and records it if there is a state. What would lift
// or loosen a declaration waits for a person, unless the workspace allows it.
func (w *Workspace) Declare(d Declaration) (answer *Declared, err error) {
	if d.Type == "" {
		d.Type = "rift"
	}
	policy, err := w.Policy(d.Source)
	var state *service.State
	if err == nil && (w.PinsState() || d.StatePath != "") {
		state, err = w.State(d.StatePath)
	}
	switch {
	case err != nil:
		return nil, err
	case state == nil && (d.Confirm || d.List || d.Aliases != nil):
		return nil, errors.New("confirm, aliases and list are about what a state remembers, and state_path is missing")
	case d.List != (d.Text == ""):
		return nil, errors.New("send either text, the user's sentence word for word, or list")
	case len(d.Known) > rift.MaxStanding || len(d.Aliases) > rift.MaxAliases:
		return nil, errors.New("known or aliases is over its limit, of 2,000 and 100 names")
	}
	c, err := service.NewConversation(policy, state)
	if err != nil {
		return nil, err
	}
	c.Restricted = !w.mayRelease
	c.Correction = rift.Correction{Means: d.Means, Captures: d.Captures, Verbatim: true}
	c.Know(d.Known...)
	answer = &Declared{Resolved: &service.Resolved{Match: new(rift.Match)}}
	if !d.List {
		if answer.Resolved, err = c.DeclareNamed(d.Text, d.Confirm, d.Aliases); err != nil {
			return nil, err
		}
		answer.Rendered = answer.String()
	}
	if state != nil {
		if answer.Standing, err = c.List(); d.List && err == nil {
			answer.Rendered = answer.Standing.String()
		}
	}
	return answer, err
}
