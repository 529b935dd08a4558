package program

import (
	"slices"

	"continuum/lang/ir"
)

// RiftConstant is where a policy that was generated from Rift keeps its program.
const RiftConstant = "rift_program"

// The fields that Rift fills in have names that start with these.
const (
	DeclaredPrefix  = "declared_"
	MentionedPrefix = "mentioned_"
)

// FromRift reports whether the policy has fields for what stands declared.
func (p *Program) FromRift() bool {
	return slices.ContainsFunc(p.IR.Constants, func(c ir.Entry[ir.Literal]) bool { return c.Name.Text == RiftConstant })
}
