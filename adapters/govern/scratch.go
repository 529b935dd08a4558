package govern

import (
	"github.com/go-json-experiment/json/jsontext"

	"continuum/lang/program"
)

// NewScratchPolicy prepares a policy for states that are thrown away. None of them
// meets another policy, so binding one need not encode this.
func NewScratchPolicy(compiled *program.Program) *Policy {
	p := NewPolicy(compiled)
	p.meaning = func() meaning { return meaning{hash: "scratch", ir: jsontext.Value("{}")} }
	return p
}
