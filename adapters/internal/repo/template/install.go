package template

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
)

// An Installation says what was done with each file of a template.
type Installation struct {
	Target    string     `json:"target"`
	Version   string     `json:"version"`
	DryRun    bool       `json:"dry_run"`
	Copied    []string   `json:"copied"`
	Identical []string   `json:"identical"`
	Kept      []string   `json:"kept"`      // the project's own versions, where it was already set up
	Conflicts []Conflict `json:"conflicts"` // left untouched

	// Baseline is the release that the repository followed before, if any.
	Baseline string `json:"baseline,omitempty"`
}

// A Conflict is something in the way of a template's file.
type Conflict struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Install writes the files that a repository lacks, all or none, and changes no other.
func (t *Template) Install(ctx context.Context, root string, project Project, overlays []string, dryRun bool) (*Installation, error) {
	if err := t.Require(overlays); err != nil {
		return nil, err
	}
	if dryRun {
		done, _ := t.survey(root, project, overlays)
		done.DryRun = true
		return done, nil
	}
	w, err := writer.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	done, changes := t.survey(root, project, overlays)
	return done, w.Write(changes...)
}

func (t *Template) survey(root string, project Project, overlays []string) (*Installation, []writer.Change) {
	entry, _ := writer.Read(root, record.EntryNote) // if it cannot be read, it is a conflict below
	done := &Installation{Target: root, Version: t.Version, Baseline: Baseline(entry)}
	project = project.In(root)
	var changes []writer.Change
	files := t.Files(overlays)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		local, err := writer.Read(root, path)
		wanted := project.Fill(path, files[path], local)
		switch {
		case err != nil:
			done.Conflicts = append(done.Conflicts, Conflict{path, err.Error()})
		case local == nil:
			done.Copied, changes = append(done.Copied, path), append(changes, writer.Change{Path: path, New: wanted, Executable: t.Executable[path]})
		case bytes.Equal(local, wanted):
			done.Identical = append(done.Identical, path)
		case done.Baseline != "" && t.Core[path] != nil:
			done.Kept = append(done.Kept, path)
		default:
			done.Conflicts = append(done.Conflicts, Conflict{path, "it holds something else"})
		}
	}
	return done, changes
}
