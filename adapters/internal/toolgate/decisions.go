package toolgate

import (
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/decisions"
	"continuum/adapters/internal/observe/toolcall"
)

// DecisionsAbout returns at most some decisions, and never more than ten, about the files that a call touches.
func DecisionsAbout(precedents *decisions.Precedents, call *toolcall.Call, most int) []decisions.Summary {
	files := slices.Concat(call.Reads, call.Writes, call.Deletes)
	// What a script or a test runner does is not known, but it is often given its files.
	for _, step := range call.Steps {
		for word := range strings.FieldsSeq(step.Line) {
			word, _, _ = strings.Cut(strings.Trim(word, `'"`), ":") // as in test_pay.py::test_cap, or pay.go:12
			if !step.Known && step.Folder != "" && strings.ContainsAny(word, "./") && !filepath.IsAbs(word) {
				files = append(files, filepath.Join(step.Folder, strings.TrimSuffix(word, "/...")))
			}
		}
	}
	if len(files) == 0 || most < 1 {
		return nil
	}
	for i, name := range files {
		if !filepath.IsAbs(name) {
			files[i] = filepath.Join(call.Root, name)
		}
	}
	return precedents.Concerning(files, most)
}
