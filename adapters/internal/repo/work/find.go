package work

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/diag"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// errNoRecord is the refusal of a branch that has no unfinished record.
const errNoRecord = writer.Refusal("no unfinished WORK record names this branch")

func (d Editor) checkRoot() error {
	if _, err := os.Lstat(filepath.Join(d.Root, record.NotesDir)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s directory; continuum repo init sets a repository up", d.Root, record.NotesDir)
	}
	return nil
}

// ids lists the records, oldest first within each kind.
func (d Editor) ids() ([]string, error) {
	if _, err := writer.Read(d.Root, record.Path("-")); err != nil { // the directory may be a link
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(d.Root, record.WorkDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id := record.IDOf(entry.Name()); id != entry.Name() && prefixOf(id) != "" {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func prefixOf(id string) string {
	for _, prefix := range []string{record.WorkPrefix, record.InitiativePrefix} {
		if strings.HasPrefix(id, prefix) {
			return prefix
		}
	}
	return ""
}

func slugOf(id string) string {
	_, slug, _ := strings.Cut(strings.TrimPrefix(id, prefixOf(id)), "-")
	return slug
}

// resolve returns the id of the record that a name means: its id in any case, its file, or its slug.
func (d Editor) resolve(name, prefix string) (string, error) {
	ids, err := d.ids()
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, prefix) })
	wanted := record.IDOf(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	var fitting, names []string
	for _, id := range ids {
		if id == wanted {
			return id, nil
		}
		names = append(names, id, slugOf(id))
		if strings.EqualFold(id, wanted) || strings.EqualFold(slugOf(id), wanted) {
			fitting = append(fitting, id)
		}
	}
	switch len(fitting) {
	case 0:
		message := fmt.Sprintf("there is no %srecord %s in %s", strings.Replace(prefix, "-", " ", 1), plain.Quoted(name), record.WorkDir)
		if near := diag.Nearest(wanted, slices.Values(names)); near != "" {
			message += "; did you mean " + near + "?"
		}
		return "", writer.Refusal(message)
	case 1:
		return fitting[0], nil
	}
	return "", fmt.Errorf("%s could be %s; give the whole id", plain.Quoted(name), english.Choices(fitting))
}

// read returns a note, and its bytes. Both are nil if it is absent.
func (d Editor) read(path string) (*record.Note, []byte, error) {
	content, err := writer.Read(d.Root, path)
	if err != nil || content == nil {
		return nil, nil, err
	}
	note, err := record.Parse(string(content))
	if unreadable, ok := errors.AsType[*markdown.UnreadableError](err); ok {
		return nil, nil, fmt.Errorf("%s:%d cannot be read: %w", path, unreadable.Line, err)
	}
	return note, content, err
}

func (d Editor) open(id string) (*sheet, error) {
	note, content, err := d.read(record.Path(id))
	if err == nil && note == nil {
		err = fmt.Errorf("%s: %w", record.Path(id), fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	return &sheet{Draft: edit.New(note), id: id, path: record.Path(id), saved: content}, nil
}

// branchOf returns a record's branch, unless that is still its template's example.
func (d Editor) branchOf(s *sheet) string {
	if template, _, _ := d.read(record.WorkTemplate); template != nil && template.Value("branch") == s.Value("branch") {
		return ""
	}
	return s.Value("branch")
}

// find opens the record that a name means or, with no name, the current branch's.
func (d Editor) find(ctx context.Context, name string) (*sheet, error) {
	if err := d.checkRoot(); err != nil {
		return nil, err
	}
	if name != "" {
		id, err := d.resolve(name, "")
		if err != nil {
			return nil, err
		}
		return d.open(id)
	}
	repository, err := git.Find(d.Root)
	if err != nil {
		return nil, fmt.Errorf("%w, so name the record by its id", err)
	}
	branch, err := repository.Branch(ctx)
	if err != nil {
		return nil, err
	}
	all, unreadable := d.unfinished()
	all = slices.DeleteFunc(all, func(s *sheet) bool { return branch == "" || s.Value("branch") != branch })
	if slices.ContainsFunc(all, func(s *sheet) bool { return s.status().Open() }) {
		all = slices.DeleteFunc(all, func(s *sheet) bool { return !s.status().Open() })
	}
	switch {
	case len(all) == 1:
		return all[0], nil
	case len(all) > 1:
		return nil, fmt.Errorf("both %s and %s name the branch %s; say which", all[0].id, all[1].id, branch)
	case unreadable != nil: // it may be the one
		return nil, unreadable
	}
	return nil, fmt.Errorf("%w; name one by its id, or start one with: continuum repo work new SLUG", errNoRecord)
}

// unfinished returns the WORK records that have not ended, and the error of the first that cannot be read.
func (d Editor) unfinished() (sheets []*sheet, unreadable error) {
	ids, unreadable := d.ids()
	for _, id := range ids {
		switch s, err := d.open(id); {
		case err != nil && unreadable == nil:
			unreadable = err
		case err == nil && !s.isInitiative() && !s.status().Terminal():
			sheets = append(sheets, s)
		}
	}
	return sheets, unreadable
}
