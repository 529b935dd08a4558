package lsp

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/fileuri"
	"continuum/lang"
	"continuum/lang/diag"
	"continuum/lang/packs"
	"continuum/lang/symbols"
	"continuum/rift"
)

// maxEntries bounds the search of a workspace for policies.
const maxEntries = 500_000

// A view is the files as one piece of work sees them: open buffers, and then the
// disk. It is for one goroutine.
type view struct {
	documents map[string]*document // by path; nil if it cannot be read
	opened    map[string]bool      // the paths that a compile asked for
}

func newView(open map[string]*document) *view { return &view{maps.Clone(open), map[string]bool{}} }

// Open makes the view an fs.FS for the compiler.
func (v *view) Open(name string) (fs.File, error) {
	v.opened[name] = true
	if d := v.documents[name]; d != nil {
		return buffer{strings.NewReader(d.Text)}, nil
	}
	if packs.Is(name) {
		source, err := packs.Rules(name)
		return buffer{strings.NewReader(string(source))}, err
	}
	if strings.HasPrefix(name, unsaved) {
		return nil, errors.New("save this file first")
	}
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(filepath.FromSlash(name)); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	return os.Open(filepath.FromSlash(name))
}

type buffer struct{ *strings.Reader }

func (buffer) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (buffer) Close() error               { return nil }

func (v *view) document(name string) *document {
	if d, known := v.documents[name]; known {
		return d
	}
	v.documents[name] = nil
	file, err := v.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	if source, err := io.ReadAll(io.LimitReader(file, lang.MaxSourceBytes+1)); err == nil {
		if decoded, err := lang.Decode(name, source); err == nil {
			v.documents[name] = newDocument(fileuri.Of(name), name, decoded.Text)
		}
	}
	return v.documents[name]
}

func (v *view) file(name string) *diag.File {
	if d := v.document(name); d != nil {
		return d.File
	}
	return nil
}

func (v *view) location(at diag.Span) location {
	if d := v.document(at.File.Path); d != nil {
		return location{d.uri, d.extent(at)}
	}
	return location{URI: fileuri.Of(at.File.Path)}
}

func (v *view) workspaceEdit(edits []diag.Edit) workspaceEdit {
	changes := map[string][]textEdit{}
	for _, edit := range edits {
		if d := v.document(edit.Span.File.Path); d != nil {
			changes[d.uri] = append(changes[d.uri], d.edit(edit.Span, edit.Text))
		}
	}
	return workspaceEdit{changes}
}

func (v *view) index(d *document, cursor int) *symbols.Index {
	if rift.IsProgram(d.Path) {
		return rift.Index(d.File, cursor)
	}
	return symbols.Policy(d.File, v.file, cursor)
}

// policies returns the Pi Script files that are open, or on disk under some
// directories, apart from hidden directories and node_modules.
func (v *view) policies(folders []string) ([]*document, error) {
	names, entries := slices.Collect(maps.Keys(v.documents)), 0
	for _, folder := range folders {
		// The separator makes it follow a link to the directory.
		top := filepath.FromSlash(folder + "/")
		err := filepath.WalkDir(top, func(name string, entry fs.DirEntry, _ error) error {
			entries++
			switch {
			case entries > maxEntries:
				return fmt.Errorf("%s is over the limit of %d files; open a smaller directory", folder, maxEntries)
			case entry == nil:
			case entry.IsDir() && name != top && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
				return fs.SkipDir
			case filepath.Ext(name) == ".pi":
				names = append(names, filepath.ToSlash(name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	var found []*document
	for _, name := range slices.Compact(names) {
		if path.Ext(name) == ".pi" && v.document(name) != nil {
			found = append(found, v.document(name))
		}
	}
	return found, nil
}

// relatives returns d, and each policy that shares a file with it or with another of them.
func (v *view) relatives(d *document, folders []string) ([]*document, error) {
	if rift.IsProgram(d.Path) {
		return []*document{d}, nil
	}
	policies, err := v.policies(folders)
	neighbours := map[string][]string{}
	for _, policy := range append(policies, d) {
		for _, file := range symbols.Closure(policy.File, v.file) {
			neighbours[file.Path], neighbours[policy.Path] = append(neighbours[file.Path], policy.Path), append(neighbours[policy.Path], file.Path)
		}
	}
	var found []*document
	for waiting := []string{d.Path}; len(waiting) > 0; waiting = waiting[1:] {
		if more := neighbours[waiting[0]]; more != nil {
			found, waiting = append(found, v.document(waiting[0])), append(waiting, more...)
			delete(neighbours, waiting[0])
		}
	}
	return found, err
}
