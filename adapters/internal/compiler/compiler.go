// Package compiler gives package lang the parts that it cannot import, so that
// every entry point compiles a policy in the same way.
package compiler

import (
	"io/fs"

	"continuum/adapters/internal/input"
	"continuum/lang"
	"continuum/resolver/analysis"
)

// Options returns the options for a policy whose other files are read from files.
func Options(files fs.FS, set map[string]string) lang.Options {
	return lang.Options{Files: files, Set: set, AsJSON: input.AsJSON, CheckFloor: analysis.CheckFloor}
}
