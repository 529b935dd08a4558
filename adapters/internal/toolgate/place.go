package toolgate

import "continuum/adapters/internal/observe/toolcall"

// Place returns where to describe this gate's calls. It asks only for the facts that the policy reads.
func (g *Gate) Place(root string) toolcall.Place {
	return toolcall.Place{Root: root, GateFiles: g.Files, Wants: g.Policy().Program().ReadsKey}
}
