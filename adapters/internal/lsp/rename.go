package lsp

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/symbols"
	"continuum/rift"
)

func (v *view) uses(policies []*document, file string, start int) []symbols.Word {
	indexes := make([]*symbols.Index, len(policies))
	for i, policy := range policies {
		indexes[i] = v.index(v.document(policy.Path), symbols.NoCursor)
	}
	return symbols.Uses(indexes, file, start)
}

func (r request) references() ([]location, error) {
	word, _ := r.index(r.d, symbols.NoCursor).WordAt(r.cursor())
	if word.Symbol == nil {
		return nil, nil
	}
	policies, err := r.relatives(r.d, r.server.foldersFor(r.d))
	var places []location
	for _, use := range r.uses(policies, r.d.Path, word.At.Start) {
		if r.Context.IncludeDeclaration || use.At != use.Symbol.At {
			places = append(places, r.location(use.At))
		}
	}
	return places, err
}

func (r request) prepareRename() (extent, error) {
	word, _ := r.index(r.d, symbols.NoCursor).WordAt(r.cursor())
	return r.d.extent(word.At), word.Renamable()
}

func (r request) rename() (*workspaceEdit, error) {
	x := r.index(r.d, symbols.NoCursor)
	word, _ := x.WordAt(r.cursor())
	if err := word.Renamable(); err != nil {
		return nil, err
	}
	policies, err := r.relatives(r.d, r.server.foldersFor(r.d))
	if err != nil {
		return nil, err
	}
	uses := r.uses(policies, r.d.Path, word.At.Start)
	edits, err := x.Rename(word, uses, r.NewName)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	if err := r.tryEdits(edits, policies, len(uses)); err != nil {
		return nil, fmt.Errorf("cannot rename %s to %s: %w", word.At.Text(), r.NewName, err)
	}
	if notice := consequence(uses, rift.IsProgram(r.d.Path)); notice != "" {
		notify(r.server, "window/showMessage", shownMessage{severityWarning, notice})
	}
	return new(r.workspaceEdit(edits)), nil
}

// tryEdits makes the edits aside, and reports if a word would then stand for
// something else, or a policy have a new error.
func (v *view) tryEdits(edits []diag.Edit, policies []*document, uses int) error {
	after, byFile := newView(v.documents), map[*diag.File][]diag.Edit{}
	for _, edit := range edits {
		byFile[edit.Span.File] = append(byFile[edit.Span.File], edit)
	}
	for file, edits := range byFile {
		text, err := lang.Rewrite([]byte(file.Text), edits...)
		if err != nil {
			return err
		}
		after.documents[file.Path] = newDocument("", file.Path, string(text))
	}
	if first := edits[0].Span; len(after.uses(policies, first.File.Path, first.Start)) != uses {
		return errors.New("an expression that uses one of the two names would change its meaning")
	}
	for _, policy := range policies {
		before := v.compile(policy, true)
		for _, found := range after.compile(after.document(policy.Path), true) {
			line := found.Span.Position().Line
			known := func(old diag.Diagnostic) bool {
				return old.Severity == diag.Error && old.Span.File.Path == found.Span.File.Path && old.Span.Position().Line == line
			}
			if found.Severity == diag.Error && !slices.ContainsFunc(before, known) {
				return fmt.Errorf("%s:%d would have an error: %s", path.Base(found.Span.File.Path), line, found.Message)
			}
		}
	}
	return nil
}

// consequence says what outside the source must follow a rename, or returns "".
func consequence(uses []symbols.Word, isRift bool) string {
	for _, use := range uses {
		switch {
		case use.Kind == symbols.Entity:
			return "Snapshots name their entity: those of " + use.Symbol.Name + " need the new name."
		case use.Kind == symbols.Field && isRift:
			return "A field in Rift reads the key of its own name: snapshots that have " + use.Symbol.Name + " need the new key."
		}
	}
	return ""
}
