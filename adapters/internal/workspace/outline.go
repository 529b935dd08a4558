package workspace

import (
	"path"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/rift"
)

// IsPolicyName reports whether a file is named as Pi Script or Rift.
func IsPolicyName(name string) bool {
	return rift.IsProgram(name) || strings.EqualFold(path.Ext(name), ".pi")
}

// A PolicyOutline is a policy file under the root, in brief.
type PolicyOutline struct {
	Path       string `json:"path"`
	*Outline   `json:",inline"`
	Registries []string `json:"registries,omitempty"`
	Errors     []string `json:"errors,omitempty"`
}

// OutlinePolicy describes a policy, or the error of compiling it.
func OutlinePolicy(file string, policy *govern.Policy, err error) PolicyOutline {
	if err != nil {
		return PolicyOutline{Path: file, Outline: new(Outline), Errors: service.Explain(err)}
	}
	outline := PolicyOutline{Path: file, Outline: OutlineOf(policy.Program())}
	for _, registry := range policy.Program().Registries {
		outline.Registries = append(outline.Registries, registry.Name)
	}
	return outline
}
