// Package template holds the files with which a repository starts to keep its
// memory, reads other templates of the same layout, and installs either.
package template

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"continuum/adapters/internal/git"
	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/record"
	"continuum/adapters/internal/repo/writer"
	"continuum/lang/plain"
)

// Latest is the release that is installed, and upgraded to, unless another template is named.
const Latest = "continuum-2"

const (
	maxFiles = 10_000
	maxBytes = 256 << 20
)

//go:embed releases
var releases embed.FS

// ErrNoRelease says that a release is not to be had.
var ErrNoRelease = errors.New("no such release")

// Overlays lists the clients for which there are model-routing files.
func Overlays() []string { return []string{"claude", "codex"} }

// A Template is the files of one release, by their paths in a repository.
type Template struct {
	Version  string
	Core     map[string][]byte
	overlays map[string]map[string][]byte

	Executable map[string]bool // such as a skill's scripts
}

// Release returns one of ours.
func Release(version string) (*Template, error) {
	archive, err := releases.ReadFile("releases/" + version + ".txtar")
	if err != nil {
		return nil, ErrNoRelease
	}
	tree := map[string][]byte{}
	for _, file := range txtar.Parse(archive).Files {
		tree[file.Name] = file.Data
	}
	return assemble(version, tree)
}

// Open reads the template in a directory or, if that is "", returns the latest release.
func Open(folder string) (*Template, error) {
	if folder == "" {
		return Release(Latest)
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the template: %w", err)
	}
	var paths []string
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			paths = append(paths, path)
		case !mayHoldTemplate(path):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the template in %s: %w", folder, err)
	}
	executable := map[string]bool{}
	t, err := gather(folder, paths, func(source string) ([]byte, error) {
		// On a disk that keeps no modes, notes too pass for programs.
		if info, err := os.Lstat(filepath.Join(folder, source)); err == nil && info.Mode()&0o100 != 0 && !strings.HasSuffix(source, ".md") {
			_, path := locate(source)
			executable[path] = true
		}
		return writer.Read(folder, source)
	})
	if err == nil {
		t.Executable = executable
	}
	return t, err
}

// OpenAt reads the template in a directory of a Git repository, as it was at a tag or a commit.
func OpenAt(ctx context.Context, folder, ref string) (*Template, error) {
	commit, err := git.Line(ctx, folder, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if git.Exited(err, 1) || git.Exited(err, 128) { // no such ref; no repository
		return nil, ErrNoRelease
	} else if err != nil {
		return nil, err
	}
	listing, err := git.Read(ctx, folder, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return nil, err
	}
	modes := map[string]string{}
	for _, line := range git.Fields(listing) {
		about, path, _ := strings.Cut(line, "\t")
		modes[path] = about
	}
	return gather(folder+" at "+ref, slices.Sorted(maps.Keys(modes)), func(path string) ([]byte, error) {
		if !strings.HasPrefix(modes[path], "100") {
			return nil, fmt.Errorf("%s is not a regular file", path)
		}
		content, err := git.Command{Dir: folder, Args: []string{"cat-file", "blob", commit + ":./" + path}, MaxOutput: markdown.MaxBytes}.Run(ctx)
		return append([]byte{}, content...), err
	})
}

// locate says which part of a template a file of its source belongs to, and its path in a repository.
func locate(source string) (part, path string) {
	for _, part := range append([]string{"template"}, Overlays()...) {
		folder := "adapters/" + part + "/"
		if part == "template" {
			folder = "template/"
		}
		if path, inside := strings.CutPrefix(source, folder); inside {
			return part, path
		}
	}
	return "", source
}

func mayHoldTemplate(folder string) bool {
	_, path := locate(folder + "/")
	return folder == "." || folder == "adapters" || path == "" || writer.Manages(path+"-")
}

// isRecord reports whether a file is one project's task, as when a working repository serves as a template.
func isRecord(path string) bool {
	return strings.HasPrefix(path, record.WorkDir+"/"+record.WorkPrefix) || strings.HasPrefix(path, record.WorkDir+"/"+record.InitiativePrefix)
}

func gather(name string, paths []string, read func(string) ([]byte, error)) (*Template, error) {
	core := ""
	if slices.Contains(paths, "template/"+record.EntryNote) {
		core = "template"
	}
	tree, total := map[string][]byte{}, 0
	for _, source := range paths {
		part, path := locate(source)
		isOverlay := slices.Contains(Overlays(), part)
		// A linked directory is listed as a file, and must be refused rather than passed over.
		managed := writer.Manages(path) || writer.Manages(path+"/-")
		if !managed || isRecord(path) || !isOverlay && (part != core || strings.HasPrefix(path, ".")) {
			continue
		}
		content, err := read(source)
		if err != nil {
			return nil, fmt.Errorf("cannot use the template in %s: %w", name, err)
		}
		tree[source], total = content, total+len(content)
		if len(tree) > maxFiles || total > maxBytes {
			return nil, fmt.Errorf("the template in %s is over the limit of %d files or %d MiB", name, maxFiles, maxBytes>>20)
		}
	}
	return assemble(name, tree)
}

func assemble(name string, tree map[string][]byte) (*Template, error) {
	t := &Template{Core: map[string][]byte{}, overlays: map[string]map[string][]byte{}}
	for source, content := range tree {
		part, path := locate(source)
		switch {
		case !slices.Contains(Overlays(), part):
			t.Core[path] = content
		case t.overlays[part] == nil:
			t.overlays[part] = map[string][]byte{path: content}
		default:
			t.overlays[part][path] = content
		}
	}
	for _, needed := range []string{record.EntryNote, "AGENTS.md", "CLAUDE.md", record.SkillIndex, record.WorkTemplate} {
		if t.Core[needed] == nil {
			return nil, fmt.Errorf("%s is no template: it has no %s, at its top or under template/", name, needed)
		}
	}
	t.Version = Baseline(t.Core[record.EntryNote])
	if t.Version == "" {
		return nil, fmt.Errorf("the template in %s does not name its release; its %s needs a line like: Template baseline: `v1.0`", name, record.EntryNote)
	}
	return t, nil
}

// Files returns the core with those of the overlays that the template has.
func (t *Template) Files(overlays []string) map[string][]byte {
	files := maps.Clone(t.Core)
	for _, name := range overlays {
		maps.Copy(files, t.overlays[name])
	}
	return files
}

// Require returns an error unless the template has every one of the overlays.
func (t *Template) Require(overlays []string) error {
	for _, name := range overlays {
		if t.overlays[name] == nil {
			return fmt.Errorf("the template %s has no overlay in adapters/%s", plain.Quoted(t.Version), name)
		}
	}
	return nil
}
