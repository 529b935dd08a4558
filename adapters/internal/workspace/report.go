package workspace

import (
	"errors"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/scrub"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/program"
	"continuum/resolver"
	"continuum/rift"
)

// MaxListed is how many instances a StatusReport lists.
const MaxListed = 200

// An Outline tells a caller what to send to a policy that compiles.
type Outline struct {
	Valid    bool            `json:"valid"`
	Domain   string          `json:"domain"`
	Entities []EntityOutline `json:"entities"`
	Warnings []string        `json:"warnings"`
}

// An EntityOutline is one entity's part of an Outline.
type EntityOutline struct {
	Name        string            `json:"name"`
	Fields      map[string]string `json:"fields"` // their types
	Key         string            `json:"key,omitempty"`
	Constraints []string          `json:"constraints"`
}

// OutlineOf describes a policy.
func OutlineOf(compiled *program.Program) *Outline {
	outline := &Outline{Valid: true, Domain: compiled.IR.Domain.Text, Warnings: service.RenderDiagnostics(compiled.Warnings)}
	for _, entity := range compiled.Entities {
		if rift.Fills(compiled, entity.Name) {
			continue
		}
		part := EntityOutline{Name: entity.Name, Fields: map[string]string{}}
		if entity.Key != nil {
			part.Key = entity.Key.Name
		}
		for _, field := range entity.Fields {
			if !rift.Fills(compiled, field.Name) {
				part.Fields[strings.Join(field.Path, ".")] = scrub.Text(field.Type.String())
			}
		}
		for _, constraint := range entity.Constraints {
			part.Constraints = append(part.Constraints, constraint.Name)
		}
		outline.Entities = append(outline.Entities, part)
	}
	return outline
}

// A StatusQuestion asks what is frozen or waiting.
type StatusQuestion struct {
	StatePath string  `json:"state_path"`
	Key       *string `json:"key"` // list only this key's instances
	All       bool    `json:"all"` // list running instances too
}

// A StatusReport is the answer to a StatusQuestion.
type StatusReport struct {
	Clear          bool   `json:"clear"` // nothing that was asked about is frozen or waiting
	Text           string `json:"rendered_status"`
	*govern.Status `json:",inline"`
	Unlisted       int `json:"unlisted,omitzero"` // past MaxListed
}

// Status reads a state, and changes nothing.
func (w *Workspace) Status(q StatusQuestion) (*StatusReport, error) {
	state, err := w.State(q.StatePath)
	if err != nil {
		return nil, err
	}
	report, matched := &StatusReport{Clear: true}, 0
	report.Status, err = state.Status(func(id govern.Identity, systemState string) bool {
		running := systemState == resolver.Running
		if q.Key != nil && !id.HasKey(*q.Key) || running && q.Key == nil && !q.All {
			return false
		}
		report.Clear, matched = report.Clear && running, matched+1
		return matched <= MaxListed
	})
	// A caller's path with no state may be mistyped; the server's own is just new.
	if errors.Is(err, store.ErrNoState) && w.PinsState() {
		report.Status, err = new(govern.Status), nil
	}
	if err != nil {
		return nil, err
	}
	report.Text, report.Unlisted = report.String(), max(0, matched-MaxListed)
	return report, nil
}
