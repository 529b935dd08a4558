package upstream

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"continuum/lang/english"
)

// A Directory is one that a server's arguments or env name.
type Directory struct {
	Path string // absolute
	// HoldsWork is false if it may only hold the server's own code, logs or settings.
	HoldsWork bool
}

// Directories returns the absolute directory that a server starts in, and those
// that it is given by name. A remote server has none.
func (s *Server) Directories() (start string, given []Directory) {
	if s.Command == "" {
		return "", nil
	}
	start, _ = filepath.Abs(s.Directory) // with no current directory, no server starts
	add := func(label, text string) {
		// A shell's script, or a list, may hold several.
		parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` ,;'"=`, r) || r == os.PathListSeparator })
		for _, part := range append(parts, text) {
			for _, path := range DirectoriesAt(part, start) {
				given = append(given, Directory{path, !labelsOwnFiles(label)})
			}
		}
	}
	label := filepath.Base(s.Command)
	for _, argument := range s.Args {
		if flag, value, found := strings.Cut(argument, "="); found && strings.HasPrefix(flag, "-") {
			add(flag, value)
		} else {
			add(label, argument)
		}
		label = ""
		if argument == "run" || strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=") {
			label = argument
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		add(name, s.Env[name])
	}
	return start, given
}

// labelsOwnFiles reports whether a directory that follows a program, a flag or a variable's
// name may be the server's own, as in "uv --directory DIR", "node DIR" and "sh -c 'cd DIR; …'".
func labelsOwnFiles(label string) bool {
	return english.Among(label, "PATH --directory --project --prefix --from --package --with --with-editable --cwd -c -C -lc -y --yes run") ||
		strings.HasPrefix(label, "python") ||
		slices.ContainsFunc(english.NameWords(label), func(word string) bool {
			return english.Among(word, "node npx bun uvx pythonpath classpath venv virtual home xdg tmp tmpdir temp cache log logs config settings")
		})
}

// DirectoriesAt returns each existing directory that a path leads to from one of some absolute bases.
func DirectoriesAt(path string, bases ...string) (found []string) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, _ := os.UserHomeDir()
		path = home + path[1:]
	}
	for _, base := range bases {
		full := path
		if !filepath.IsAbs(path) {
			full = filepath.Join(base, path)
		}
		if info, err := os.Stat(full); err == nil && path != "" && info.IsDir() && !slices.Contains(found, full) {
			found = append(found, full)
		}
	}
	return found
}
