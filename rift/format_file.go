package rift

import "continuum/lang/format"

// FormatFile formats a policy in either language: Rift if name ends in .rift, and otherwise Pi Script. It keeps the
// encoding and the line endings. A syntax error gives a *diag.Failure.
func FormatFile(name string, source []byte) ([]byte, error) {
	if IsProgram(name) {
		return Format(name, source)
	}
	return format.PiScript(name, source)
}
