package authoring

import (
	"continuum/lang/format"
	"continuum/rift"
)

// Format gives source the one layout: Rift if name ends in .rift, and otherwise
// Pi Script. It keeps the encoding and the line endings. A syntax error gives a
// *diag.Failure.
func Format(name string, source []byte) ([]byte, error) {
	if rift.IsProgram(name) {
		return rift.Format(name, source)
	}
	return format.PiScript(name, source)
}
