package input

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CheckGlob returns an error if a glob is not well formed.
func CheckGlob(glob string) error {
	if glob == "" || !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
		return fmt.Errorf(`%q is not a glob; close each "[" and "{"`, glob)
	}
	return nil
}

// A chooser works out what the globs of a run are relative to.
type chooser struct {
	*Sources
	ignore  []string
	working string            // the working directory
	roots   map[string]string // the root of each directory's Git repository, or ""
}

func newChooser(sources *Sources) *chooser {
	c := &chooser{Sources: sources, roots: map[string]string{}}
	if len(sources.Globs)+len(sources.Ignore) > 0 {
		c.working, _ = os.Getwd() // without it, relative paths cannot be opened either
	}
	for _, glob := range sources.Ignore {
		glob = path.Clean(filepath.ToSlash(glob))
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		c.ignore = append(c.ignore, glob, glob+"/**")
	}
	return c
}

func (c *chooser) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(c.working, name)
}

func (c *chooser) gitRoot(directory string) string {
	root, known := c.roots[directory]
	if known {
		return root
	}
	if _, err := os.Lstat(filepath.Join(directory, ".git")); err == nil {
		root = directory
	} else if parent := filepath.Dir(directory); parent != directory {
		root = c.gitRoot(parent)
	}
	c.roots[directory] = root
	return root
}

// A scope matches the files of one path on the command line.
type scope struct {
	*chooser
	bases       []string // the directories that a glob may be relative to
	ignoreBases []string
}

// inDirectory is relative to the directory and to the root of its repository.
// Outside a repository, the working directory stands in for that root.
func (c *chooser) inDirectory(name string) *scope {
	s := &scope{chooser: c}
	if len(c.Globs)+len(c.ignore) == 0 {
		return s
	}
	directory := c.absolute(name)
	root := c.gitRoot(directory)
	if root == "" {
		root = c.working
	}
	s.bases = slices.Compact([]string{directory, root})
	s.ignoreBases = slices.Compact([]string{directory, root, c.working})
	return s
}

// forFile is relative to the working directory and to the root of the file's
// repository. Outside a repository, any directory above the file may be that root.
func (c *chooser) forFile(name string) *scope {
	s := &scope{chooser: c}
	if len(c.Globs)+len(c.ignore) == 0 {
		return s
	}
	directory := filepath.Dir(c.absolute(name))
	if root := c.gitRoot(directory); root != "" {
		s.bases = slices.Compact([]string{c.working, root})
		s.ignoreBases = s.bases
		return s
	}
	s.ignoreBases = []string{c.working, directory}
	for ; !slices.Contains(s.bases, directory); directory = filepath.Dir(directory) {
		s.bases = append(s.bases, directory)
	}
	return s
}

// relative returns a path from each of the bases that it is under. A base itself is "".
func (s *scope) relative(name string, bases []string) (paths []string) {
	const separator = string(filepath.Separator)
	absolute := s.absolute(name) + separator
	for _, base := range bases {
		if rest, under := strings.CutPrefix(absolute, strings.TrimSuffix(base, separator)+separator); under {
			paths = append(paths, filepath.ToSlash(strings.TrimSuffix(rest, separator)))
		}
	}
	return paths
}

func matchesAny(glob string, paths []string) bool {
	return slices.ContainsFunc(paths, func(name string) bool { return name != "" && doublestar.MatchUnvalidated(glob, name) })
}

func (s *scope) ignores(name string) bool {
	if len(s.ignore) == 0 {
		return false
	}
	paths := s.relative(name, s.ignoreBases)
	written := []string{filepath.ToSlash(filepath.Clean(name)), filepath.ToSlash(s.absolute(name))}
	return slices.ContainsFunc(s.ignore, func(glob string) bool {
		// Only a glob that leads outside may see the directories above the ones being checked.
		leadsOutside := filepath.IsAbs(glob) || strings.HasPrefix(glob, "../")
		return matchesAny(glob, paths) || leadsOutside && matchesAny(glob, written)
	})
}

// matches returns the index of each glob that names the file.
func (s *scope) matches(name string) (globs []int) {
	if len(s.Globs) == 0 {
		return nil
	}
	paths := s.relative(name, s.bases)
	for i, glob := range s.Globs {
		if !matchesAny(glob, paths) {
			continue
		}
		globs = append(globs, i)
		if s.Matched != nil {
			s.Matched[i] = true
		}
	}
	return globs
}

// enters says whether a directory may hold a file that is wanted. Its role is the
// part of each glob that is still to match, since a link may lead to the same
// directory under a name that another glob matches.
func (s *scope) enters(name string) (role string, enter bool) {
	if s.ignores(name) {
		return "", false
	}
	var remaining []string
	for _, directory := range s.relative(name, s.bases) {
		for _, glob := range s.Globs {
			remaining = append(remaining, below(glob, directory)...)
		}
	}
	slices.Sort(remaining)
	return strings.Join(slices.Compact(remaining), "\x00"), !s.OnlyGlobs || remaining != nil
}

// below returns the globs, relative to a directory, for the files under it that glob matches.
func below(glob, directory string) (rests []string) {
	if directory == "" {
		return []string{glob}
	}
	first, rest, deeper := strings.Cut(glob, "/")
	name, inner, _ := strings.Cut(directory, "/")
	switch {
	case !doublestar.ValidatePattern(first): // it is cut inside {a/b,c}, so anything may match
		return []string{glob}
	case first == "**" && deeper:
		rests = append(below(glob, inner), below(rest, directory)...)
		slices.Sort(rests)
		return slices.Compact(rests)
	case first == "**" || strings.Contains(first, "**") && strings.Contains(first, "{"):
		return []string{glob}
	case deeper && doublestar.MatchUnvalidated(first, name):
		return below(rest, inner)
	}
	return nil
}
