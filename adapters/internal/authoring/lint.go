package authoring

import (
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/diag"
)

// A Lint finds the errors and warnings of policies.
type Lint struct {
	// Fix makes the safe edits, in the files that are linted and in no other.
	Fix bool
	// Ignore lists the ids of warnings that are neither reported nor fixed.
	Ignore []string
}

// Linted is what was found in one file and in those that it includes, less what
// has been reported already.
type Linted struct {
	Path        string
	Err         error // kept it from being read or fixed
	Diagnostics []diag.Diagnostic
	Clean       bool // nothing was found, not even what is reported elsewhere
	Unshown     int  // errors past diag.MaxShown
	Fixed       []diag.Diagnostic
}

// Run lints files. One that another of them includes is linted as a library.
func (l Lint) Run(files []PolicyFile) iter.Seq[Linted] {
	type finding struct {
		file, message string
		start         int
	}
	return func(yield func(Linted) bool) {
		isLibrary, seen := Libraries(files), map[finding]bool{}
		for _, file := range files {
			result, keys := l.file(file, isLibrary(file)), map[*diag.File]string{}
			result.Clean = result.Err == nil && len(result.Diagnostics) == 0
			result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
				if keys[d.Span.File] == "" {
					keys[d.Span.File] = identity(d.Span.File.Path)
				}
				key := finding{keys[d.Span.File], d.Message, d.Span.Start}
				repeated := seen[key]
				seen[key] = true
				return repeated
			})
			if !yield(result) {
				return
			}
		}
	}
}

func (l Lint) file(file PolicyFile, isLibrary bool) Linted {
	source, err := file.Read()
	if err != nil {
		return Linted{Path: file.Path, Err: err}
	}
	found := l.source(file.Path, source, isLibrary)
	// Warnings show only once the errors are gone, so one fix may lead to more.
	latest := found
	for l.Fix && err == nil {
		fixed, edits := safeEdits(latest)
		if len(edits) == 0 {
			break
		}
		if source, err = lang.Rewrite(source, edits...); err == nil {
			before := latest
			latest = l.source(file.Path, source, isLibrary)
			latest.Fixed = append(before.Fixed, fixed...)
			// A fix that cured nothing would be made for ever.
			if slices.ContainsFunc(latest.Diagnostics, func(d diag.Diagnostic) bool { return d.Safe && d.Severity == diag.Error }) {
				return found
			}
		}
	}
	if err == nil && latest.Fixed != nil {
		err = file.Replace(source)
	}
	if err != nil {
		found.Err = err
		return found
	}
	return latest
}

func (l Lint) source(path string, source []byte, isLibrary bool) Linted {
	result := Linted{Path: path}
	compiled, err := service.Compile(path, service.LoadOptions{Source: append([]byte{}, source...), Library: isLibrary})
	if failure, ok := errors.AsType[*diag.Failure](err); ok {
		result.Diagnostics, result.Unshown = failure.Diagnostics, failure.Total-len(failure.Diagnostics)
	} else {
		result.Err = err
		if err == nil {
			result.Diagnostics = slices.DeleteFunc(compiled.Warnings, func(d diag.Diagnostic) bool { return slices.Contains(l.Ignore, d.ID) })
		}
	}
	return result
}

// safeEdits returns, in order, those that are in the file itself and do not overlap.
func safeEdits(found Linted) (fixed []diag.Diagnostic, edits []diag.Edit) {
	end := 0
	for _, d := range found.Diagnostics {
		if d.Safe && d.Edits[0].Span.File.Path == filepath.ToSlash(found.Path) && d.Edits[0].Span.Start >= end {
			fixed, edits, end = append(fixed, d), append(edits, d.Edits...), d.Edits[len(d.Edits)-1].Span.End
		}
	}
	return fixed, edits
}
