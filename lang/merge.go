package lang

import (
	"continuum/lang/internal/translate"
	"continuum/lang/ir"
	"continuum/lang/program"
)

// Merge returns a policy with all of base, and with the named constraints and the
// private data of other, as if base used it under a prefix.
func Merge(base, other *program.Program, prefix string, constraints []string) (*program.Program, error) {
	merged, err := recompile(base.IR)
	if err != nil {
		return nil, err
	}
	added, err := recompile(other.IR)
	if err != nil {
		return nil, err
	}
	added.IR.Private.Fields = other.PrivateKeys()
	if len(constraints) == 0 {
		merged.IR.Private.Add(added.IR.Private)
	} else {
		translate.Merge(merged.IR, added.IR, prefix+".", constraints)
	}
	return recompile(merged.IR)
}

// recompile returns a program that shares nothing with the IR.
func recompile(policy *ir.Policy) (*program.Program, error) {
	encoded, err := ir.Encode(policy)
	if err != nil {
		return nil, err
	}
	return Compile("policy.json", encoded, Options{})
}
