package decisions

import (
	"iter"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

type set[T comparable] map[T]struct{}

func collect[T comparable](items iter.Seq[T]) set[T] {
	s := set[T]{}
	for item := range items {
		s[item] = struct{}{}
	}
	return s
}

func (s set[T]) has(item T) bool {
	_, found := s[item]
	return found
}

func jaccard[T comparable](a, b set[T]) float64 {
	shared := 0
	for item := range a {
		if b.has(item) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}

// projectPath returns a path as seen from the root, with forward slashes, or "" if it is not under it.
func projectPath(root, file string) string {
	const longest = 4096 // bytes; each directory above it is looked up
	if len(file) > longest {
		return ""
	}
	if filepath.IsAbs(file) {
		file, _ = filepath.Rel(root, file) // "" on another drive
	}
	file = path.Clean(strings.ReplaceAll(norm.NFC.String(file), `\`, "/"))
	if file == "." || file == ".." || strings.HasPrefix(file, "../") || path.IsAbs(file) {
		return ""
	}
	return file
}

// projectPaths returns the set of those that are under the root.
func projectPaths(root string, files []string) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = projectPath(root, file)
	}
	return setOf(paths)
}
