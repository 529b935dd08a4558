package authoring

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/input"
	"continuum/adapters/service"
	"continuum/lang"
	"continuum/lang/packs"
	"continuum/lang/syntax"
	"continuum/rift"
)

// ErrNoPolicy is the error of a directory in which there is nothing to work on.
var ErrNoPolicy = errors.New("it holds no .pi or .rift file")

// A PolicyFile is source on this machine, or the reason that it cannot be had.
type PolicyFile struct {
	Path string
	Err  error

	piped []byte // all of standard input
}

// PolicyFiles lists the files that paths name, and the .pi and .rift files under
// the directories, each once. "-" is stdin.
func PolicyFiles(paths []string, stdin io.Reader) []PolicyFile {
	var files []PolicyFile
	seen := map[string]bool{}
	isSource := func(path string) bool { return rift.IsProgram(path) || strings.EqualFold(filepath.Ext(path), ".pi") }
	for _, path := range paths {
		if packs.Is(path) && !seen[path] {
			seen[path], files = true, append(files, PolicyFile{Path: path})
		}
	}
	for path, err := range input.Files(slices.DeleteFunc(slices.Clone(paths), packs.Is), isSource) {
		key := identity(path)
		if seen[key] {
			continue
		}
		seen[key] = true
		switch {
		case path == "-":
			files = append(files, pipedFile(stdin))
		case errors.Is(err, input.ErrEmptyFolder):
			files = append(files, PolicyFile{Path: path, Err: fmt.Errorf("%s: %w", path, ErrNoPolicy)})
		case err != nil && !errors.As(err, new(*fs.PathError)):
			files = append(files, PolicyFile{Path: path, Err: fmt.Errorf("%s: %w", path, err)})
		default:
			files = append(files, PolicyFile{Path: path, Err: service.UnreadablePolicy(path, err)})
		}
	}
	return files
}

// identity is the same for every path that leads to one file.
func identity(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func pipedFile(stdin io.Reader) PolicyFile {
	source, err := io.ReadAll(io.LimitReader(stdin, lang.MaxSourceBytes+1))
	file := PolicyFile{Path: input.StdinName, Err: err, piped: source}
	if text, err := lang.Decode(file.Path, source); err == nil && rift.Recognise(text.Text) {
		file.Path += ".rift"
	}
	return file
}

// Piped reports whether the file is standard input.
func (f PolicyFile) Piped() bool { return f.piped != nil }

// Read returns the source; or, of one that is over the limits, enough to tell so.
func (f PolicyFile) Read() ([]byte, error) {
	if f.Err != nil || f.Piped() {
		return f.piped, f.Err
	}
	if packs.Is(f.Path) {
		return packs.Source(f.Path)
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, service.UnreadablePolicy(f.Path, err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, lang.MaxIRBytes+1))
	return source, service.UnreadablePolicy(f.Path, err)
}

// Replace writes the file whole or not at all. It keeps its mode, and a symbolic link stays one.
func (f PolicyFile) Replace(source []byte) error {
	if packs.Is(f.Path) {
		return fmt.Errorf("cannot write %s: a pack is part of the program", f.Path)
	}
	target := identity(f.Path)
	info, err := os.Stat(target)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("this is not a regular file")
	}
	if err == nil {
		err = files.WriteAtomic(target, source)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return nil
}

// Libraries returns a test of whether one of these files includes another, directly or not.
func Libraries(files []PolicyFile) func(PolicyFile) bool {
	included := map[string]bool{}
	var follow func(PolicyFile)
	follow = func(file PolicyFile) {
		for _, name := range file.includes() {
			path := filepath.Join(filepath.Dir(file.Path), name)
			if key := identity(path); !included[key] {
				included[key] = true
				follow(PolicyFile{Path: path})
			}
		}
	}
	if len(files) > 1 {
		for _, file := range files {
			follow(file)
		}
	}
	return func(file PolicyFile) bool { return len(included) > 0 && included[identity(file.Path)] }
}

// includes reads the top of a file. What is wrong with it is left to the compiler.
func (f PolicyFile) includes() (names []string) {
	if info, err := os.Stat(f.Path); !f.Piped() && (err != nil || !info.Mode().IsRegular()) {
		return nil // a pipe can be read only once
	}
	source, _ := f.Read()
	file, err := lang.Decode(f.Path, source)
	if err != nil {
		return nil
	}
	previous := ""
	for token := range syntax.Tokens(file.Text) {
		word := token.In(file.Text)
		switch {
		case token.Kind == syntax.Comment:
			continue
		case word == "domain" || word == "entity":
			return names
		case previous == "include" && token.Kind == syntax.String:
			names = append(names, syntax.Unquote(word))
		}
		previous = word
	}
	return names
}
