package repo

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
)

// A kind is what stands at a path.
type kind string

const (
	regular kind = "file"
	folder  kind = "folder"
	absent  kind = "absent"
)

func (r Root) kindOf(file string) kind {
	switch info, err := os.Stat(r.abs(file)); {
	case err != nil:
		return absent
	case info.IsDir():
		return folder
	}
	return regular
}

// An entry is a file of the memory.
type entry struct {
	file    string
	problem string // why it is not to be opened
}

func (e entry) isNote() bool { return strings.HasSuffix(e.file, ".md") || e.problem != "" }

// A tree lists the memory's files, by name within each directory. Hidden directories,
// such as an editor's .obsidian and .trash, are no part of it.
type tree struct {
	root    Root
	entries []entry
	skills  []string // the names of their directories
}

func (r Root) walk() *tree {
	t := &tree{root: r}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", record.SkillsDir, record.NotesDir} {
		if info, err := os.Lstat(r.abs(name)); err == nil {
			t.add("", name, info.Mode())
		}
	}
	return t
}

func (t *tree) list(dir string, recurse bool) {
	children, err := os.ReadDir(t.root.abs(dir))
	if err != nil {
		t.entries = append(t.entries, entry{dir, causeOf(err)})
	}
	t.entries = slices.Grow(t.entries, len(children))
	for _, child := range children {
		if recurse || !child.IsDir() {
			t.add(dir+"/", child.Name(), child.Type())
		}
	}
}

func (t *tree) add(dir, name string, mode fs.FileMode) {
	e := entry{file: dir + name}
	if mode&fs.ModeSymlink != 0 {
		mode, e.problem = t.follow(dir, e.file)
	}
	switch {
	case name[0] == '.' && !mode.IsRegular(), strings.HasPrefix(name, "._"): // macOS keeps a file's attributes in ._NAME
	case e.problem == "" && mode.IsDir():
		if dir == record.SkillsDir+"/" {
			t.skills = append(t.skills, name)
		}
		t.list(e.file, true)
	default:
		if !mode.IsRegular() && !mode.IsDir() && !strings.HasSuffix(name, ".md") {
			e.problem = "" // an attachment is never opened
		} else if !mode.IsRegular() && e.problem == "" {
			e.problem = "it is not a regular file"
		}
		t.entries = append(t.entries, e)
	}
}

// follow takes a symbolic link that stays in the repository. One to a directory
// is taken only at the top and for a skill, so none can lead in a circle.
func (t *tree) follow(dir, file string) (mode fs.FileMode, problem string) {
	target, err := filepath.EvalSymlinks(t.root.abs(file))
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(target)
	}
	if err != nil {
		return fs.ModeSymlink, "it is a symbolic link that leads nowhere"
	}
	top := t.root.git.Root
	if t.root.noGit != nil {
		top = t.root.Path
	}
	if way, err := filepath.Rel(top, target); err != nil || !filepath.IsLocal(way) {
		return fs.ModeSymlink | info.Mode()&fs.ModeDir, "it is a symbolic link that leads out of the repository"
	}
	if info.IsDir() && dir != "" && dir != record.SkillsDir+"/" {
		return fs.ModeDir, "it is a symbolic link to a directory, which is not followed"
	}
	return info.Mode(), ""
}

func causeOf(err error) string {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return err.Error()
}

// recordPrefix returns the start of the id, if the file is a record, and otherwise "".
func recordPrefix(file string) string {
	dir, name := path.Split(file)
	if dir != record.WorkDir+"/" {
		return ""
	}
	return prefixOfName(name)
}

func prefixOfName(name string) string {
	for _, prefix := range [...]string{record.WorkPrefix, record.InitiativePrefix} {
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".md") {
			return prefix
		}
	}
	return ""
}

// A reader reads files into a buffer that it uses again. It calls the system
// itself, as os.File makes twice as many calls for each small file.
type reader struct{ buffer []byte }

// read stops once it has more than a note may hold.
func (r *reader) read(path string) ([]byte, error) {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.EINTR) {
		return r.read(path)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Close(file) }() // it was only read
	for r.buffer = r.buffer[:0]; len(r.buffer) <= markdown.MaxBytes; {
		r.buffer = slices.Grow(r.buffer, 16<<10)
		switch n, err := syscall.Read(file, r.buffer[len(r.buffer):cap(r.buffer)]); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return nil, err
		case n == 0:
			return r.buffer, nil
		default:
			r.buffer = r.buffer[:len(r.buffer)+n]
		}
	}
	return r.buffer, nil
}

// NamesIn lists the files of a directory that have an extension and are not hidden, from the root and in order.
func (r Root) NamesIn(dir, extension string) (files []string) {
	children, _ := os.ReadDir(r.abs(dir)) // the memory's facts say if it cannot be read
	for _, child := range children {
		if name := child.Name(); strings.HasSuffix(name, extension) && name[0] != '.' {
			files = append(files, dir+"/"+name)
		}
	}
	return files
}
